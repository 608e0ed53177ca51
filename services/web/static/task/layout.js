// Has ELK place a task's steps and route its arrows, from top to bottom.

const CORNER = 10;
const ARROWHEAD = 9;
const STRANDS = 4;
const OPTIONS = {
  algorithm: "layered",
  "elk.direction": "DOWN",
  "elk.padding": "[top=4,left=8,bottom=4,right=8]",
  "nodePlacement.strategy": "NETWORK_SIMPLEX",
  separateConnectedComponents: false,
  "spacing.nodeNode": 14,
  "spacing.edgeEdge": 16,
  "spacing.edgeNode": 28,
  "spacing.nodeNodeBetweenLayers": 32,
  "spacing.edgeNodeBetweenLayers": 16,
};

/** Each leg is upright or level; the corners are rounded. */
function rounded(points) {
  const towards = (from, to, length) => ({
    x: from.x + Math.sign(Math.round(to.x - from.x)) * length,
    y: from.y + Math.sign(Math.round(to.y - from.y)) * length,
  });
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  const text = ({ x, y }) => `${x},${y}`;
  const [tip, stem] = [points.at(-1), towards(points.at(-1), points.at(-2), ARROWHEAD)];
  const way = points.with(-1, stem);
  const corners = way.slice(1, -1).map((corner, n) => {
    const radius = Math.min(CORNER, distance(way[n], corner) / 2, distance(corner, way[n + 2]) / 2);
    const [before, after] = [way[n], way[n + 2]].map((point) => text(towards(corner, point, radius)));
    return `L${before}Q${text(corner)} ${after}`;
  });
  return { line: `M${text(way[0])}${corners.join("")}L${text(stem)}`, stem, tip };
}

/** `laid` is ELK's answer, whose edges begin with the arrows. `across` maps its x to that of the drawing. */
function drawn(laid, arrows, across = (x) => x) {
  const moved = (point) => ({ ...point, x: across(point.x) });
  const routes = arrows.map((arrow, n) => {
    const {
      sections: [{ startPoint, bendPoints = [], endPoint }],
      rises,
    } = laid.edges[n];
    const points = [startPoint, ...bendPoints, endPoint].map(moved);
    if (rises) points.reverse();
    return { ...arrow, ...rounded(points), points };
  });
  const boxes = new Map(laid.children.map((box) => [box.id, moved(box)]));
  return { width: across(laid.width), height: laid.height, routes, boxes };
}

async function layOut(children, edges, options) {
  await import("elk");
  return new ELK().layout({ id: "graph", children, edges, layoutOptions: { ...OPTIONS, ...options } });
}

/**
 * One step a row, in the order of `boxes`: { id, width, height }. Arrows that skip pass on the right, and those
 * that go back on the left. Gives each box's corner, and each arrow's `line` with a head from `stem` to `tip`.
 */
export async function column(boxes, arrows, room) {
  const place = new Map(boxes.map(({ id }, n) => [id, n]));
  const children = boxes.map((box) => ({
    ...box,
    ports: [],
    layoutOptions: { portConstraints: "FIXED_SIDE" },
  }));
  function edge(id, upper, lower, rises) {
    const [span, side] = [lower - upper, rises ? "WEST" : "EAST"];
    const sides = span === 1 ? ["SOUTH", "NORTH"] : [side, side];
    [upper, lower].forEach((at, n) =>
      children[at].ports.push({ id: `${id} ${n}`, layoutOptions: { "port.side": sides[n] } }),
    );
    const layoutOptions = { "priority.straightness": span === 1 ? 100 : 0 };
    return { id, sources: [`${id} 0`], targets: [`${id} 1`], layoutOptions, span, rises };
  }
  const edges = arrows.map(({ from, to }, n) => {
    const [a, b] = [place.get(from), place.get(to)];
    return edge(`${n}`, Math.min(a, b), Math.max(a, b), a > b);
  });
  // Unseen edges between neighbours hold the order, and make it dear for an arrow to cut through the column.
  for (let n = 0; n + 1 < boxes.length; n++) {
    for (let strand = 0; strand < STRANDS; strand++) edges.push(edge(`unseen ${n} ${strand}`, n, n + 1));
  }
  const laid = await layOut(children, edges);
  // An arrow between neighbours goes in the middle, and one back up beside it, wherever the unseen ones lie.
  for (const {
    span,
    rises,
    sections: [{ startPoint, endPoint }],
  } of laid.edges) {
    if (span === 1) startPoint.x = endPoint.x = laid.children[0].x + boxes[0].width / 2 - (rises ? 48 : 0);
  }
  // Where room is short, the arrows beside the column move closer, and the names keep their size.
  const left = Math.min(...laid.children.map(({ x }) => x));
  const right = Math.max(...laid.children.map(({ x, width }) => x + width));
  const squeeze = Math.min(1, (room - (right - left)) / (laid.width - (right - left)));
  return drawn(
    laid,
    arrows,
    (x) => squeeze * x + (1 - squeeze) * (Math.min(Math.max(x, left), right) - left),
  );
}

/** As `column`, with independent steps side by side. Null if that takes more than `room`. */
export async function branches(boxes, arrows, room) {
  const tight = {
    "spacing.edgeNode": 12,
    "spacing.edgeEdge": 10,
    "considerModelOrder.strategy": "NODES_AND_EDGES",
  };
  const atMost = (steps) => ({
    "layering.strategy": "COFFMAN_GRAHAM",
    "layering.coffmanGraham.layerBound": steps,
    "nodePlacement.strategy": "SIMPLE",
  });
  for (const narrowing of [{}, atMost(3), atMost(2)]) {
    const edges = arrows.map(({ from, to }, n) => ({ id: `${n}`, sources: [from], targets: [to] }));
    const laid = await layOut(structuredClone(boxes), edges, { ...tight, ...narrowing });
    if (laid.width <= room) return drawn(laid, arrows);
  }
  return null;
}
