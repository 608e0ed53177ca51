// Places a task's steps and routes its arrows, from top to bottom.

import dagre from "dagre";

const ARROWHEAD = 9;

/** A smooth line through the points, upright at each. */
function curve(points) {
  const bend = (to, n) => {
    const [from, middle] = [points[n], (points[n].y + to.y) / 2];
    return `C${from.x},${middle} ${to.x},${middle} ${to.x},${to.y}`;
  };
  return `M${points[0].x},${points[0].y}${points.slice(1).map(bend).join("")}`;
}

/** Spreads the lines that meet a box's top or bottom along it, in the order that they come from. */
function spreadPorts(ports, box, y) {
  const gap = Math.min(34, box.width / (ports.length + 1));
  const half = (gap * (ports.length - 1)) / 2;
  const wanted = ports.reduce((sum, { toward }) => sum + toward, 0) / ports.length;
  const room = Math.max(0, box.width / 2 - half - 20);
  const middle = Math.min(box.x + room, Math.max(box.x - room, wanted));
  ports.sort((a, b) => a.toward - b.toward).forEach(({ point }, n) => Object.assign(point, { x: middle - half + n * gap, y }));
}

/**
 * `boxes` are { id, width, height }, in reading order. With `inOrder`, each has a row of its own.
 * Gives each box's centre, and each arrow's `line`, `tip` and `label` point.
 */
export function layOut(boxes, arrows, { inOrder, gap }) {
  const place = new Map(boxes.map(({ id }, n) => [id, n]));
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ ranksep: 46, nodesep: gap, edgesep: gap, marginx: 14, marginy: 8 });
  for (const { id, width, height } of boxes) graph.setNode(id, { width, height });
  const rises = ({ from, to }) => inOrder && place.get(from) > place.get(to);
  const ends = (arrow) => (rises(arrow) ? [arrow.to, arrow.from] : [arrow.from, arrow.to]);
  if (inOrder) boxes.slice(1).forEach(({ id }, n) => graph.setEdge(boxes[n].id, id, { weight: 20 }, "order"));
  arrows.forEach((arrow, n) => graph.setEdge(...ends(arrow), { weight: 1 }, `arrow ${n}`));
  dagre.layout(graph);

  const lines = arrows.map((arrow, n) => ({ arrow, points: graph.edge(...ends(arrow), `arrow ${n}`).points }));
  const port = (points, at, beside) => ({ point: points.at(at), toward: points.at(beside).x });
  for (const { id } of boxes) {
    const box = graph.node(id);
    const meeting = (end) => lines.filter(({ arrow }) => ends(arrow)[end] === id);
    spreadPorts(meeting(0).map(({ points }) => port(points, 0, 1)), box, box.y + box.height / 2);
    spreadPorts(meeting(1).map(({ points }) => port(points, -1, -2)), box, box.y - box.height / 2);
  }
  const routes = lines.map(({ arrow, points }) => {
    const way = rises(arrow) ? points.toReversed() : points;
    const [tip, direction] = [way.at(-1), rises(arrow) ? -1 : 1];
    const stem = { x: tip.x, y: tip.y - direction * ARROWHEAD };
    return { ...arrow, line: curve([way[0], ...way.slice(1, -1), stem]), tip, stem, label: way[1] };
  });
  const { width, height } = graph.graph();
  return { width, height, routes, boxes: new Map(boxes.map(({ id }) => [id, graph.node(id)])) };
}
