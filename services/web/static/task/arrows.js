// Which arrows a task's graph is drawn with: { from, to, kind, count, probability }, between step ids.

const COMMON = 0.3;
// Up to this many arrows a step, all can be followed by eye.
const SPARSE = 2;
// The time of a layout grows steeply with the rows that its arrows pass, added up.
const MOST_ROWS_PASSED = 900;

/** Tells whether one step must come before another, directly or through others. */
function precedence(requires) {
  const needed = Map.groupBy(requires, ({ step_id }) => step_id);
  const before = new Map();
  for (const step of needed.keys()) {
    const reached = new Set([step]);
    for (const each of reached) for (const { needs_id } of needed.get(each) ?? []) reached.add(needs_id);
    before.set(step, reached);
  }
  return (first, step) => first !== step && before.get(step)?.has(first);
}

/** What follows what. The `kind` of an arrow says how that order stands to the prerequisites. */
export function orderArrows({ steps, next, requires }) {
  const [firm, likely] = [precedence(requires.filter(({ tentative }) => !tentative)), precedence(requires)];
  function kindOf(from, to) {
    if (firm(to, from) || steps.some(({ id, optional }) => !optional && firm(from, id) && firm(id, to)))
      return "against";
    return firm(from, to) ? "required" : likely(from, to) ? "tentative" : "habit";
  }
  return next
    .filter(({ from_id, to_id }) => from_id !== to_id)
    .map(({ from_id: from, to_id: to, count, probability }) => ({
      from,
      to,
      kind: kindOf(from, to),
      count,
      probability,
    }));
}

export const prerequisiteArrows = ({ requires }) =>
  requires.map(({ needs_id, step_id, tentative }) => ({
    from: needs_id,
    to: step_id,
    kind: tentative ? "tentative" : "required",
  }));

/** All that is common, and the commonest way into and out of each step, unless videos start or end there. */
export function commonArrows(arrows, steps) {
  if (arrows.length <= SPARSE * steps.length) return arrows;
  const place = new Map(steps.map(({ id }, n) => [id, n]));
  const reach = ({ from, to }) => Math.abs(place.get(to) - place.get(from) - 1);
  const ranked = arrows.toSorted((a, b) => b.count - a.count || reach(a) - reach(b));
  const best = (end) => [...Map.groupBy(ranked, (arrow) => arrow[end]).values()].map(([first]) => first);
  const beats = (end, outcome) => (arrow) => arrow.count >= steps[place.get(arrow[end])][outcome];
  const kept = new Set([
    ...best("from").filter(beats("from", "ends")),
    ...best("to").filter(beats("to", "starts")),
  ]);
  return arrows.filter((arrow) => kept.has(arrow) || (arrow.count > 1 && arrow.probability >= COMMON));
}

/** The arrows between `steps`, commonest first as far as they go, and how many more of theirs are `undrawn`. */
export function drawable(all, steps) {
  const place = new Map(steps.map(({ id }, n) => [id, n]));
  const theirs = all.filter(({ from, to }) => place.has(from) || place.has(to));
  const rows = ({ from, to }) => Math.abs(place.get(to) - place.get(from));
  const ranked = theirs
    .filter(({ from, to }) => place.has(from) && place.has(to))
    .sort((a, b) => b.count - a.count || rows(a) - rows(b));
  let passed = 0;
  const kept = new Set(ranked.filter((arrow) => (passed += rows(arrow)) <= MOST_ROWS_PASSED));
  return { arrows: theirs.filter((arrow) => kept.has(arrow)), undrawn: theirs.length - kept.size };
}
