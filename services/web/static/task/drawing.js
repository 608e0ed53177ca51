// The graph: a button for each step, in reading order, over a drawing of the arrows.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../base/format.js";
import { html } from "../base/html.js";
import { layOut } from "./layout.js";

function useWidth(element) {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => requestAnimationFrame(() => setWidth(contentRect.width)));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return width;
}

function Arrow({ route: { kind, count, line, tip, stem, label }, most, faded }) {
  const thickness = count == null ? 2 : 1.2 + (4.5 * count) / most;
  const wing = 3.5 + thickness / 1.6;
  return html`
    <g class="arrow ${kind} ${faded ? "faded" : ""}">
      <path class="shaft" d=${line} stroke-width=${thickness} />
      <path class="head" d="M${stem.x - wing},${stem.y}H${stem.x + wing}L${tip.x},${tip.y}z" />
      ${count > 0 && html`<text x=${label.x + 4 + thickness / 2} y=${label.y}>${count}</text>`}
    </g>
  `;
}

export function Drawing({ graph, arrows, inOrder, selected, onSelect }) {
  const frame = useRef();
  const room = useWidth(frame);
  const [layout, setLayout] = useState();
  const boxWidth = Math.round(inOrder ? Math.min(380, 0.62 * room) : 190);
  // The browser wraps the names first, since the layout needs their heights.
  useLayoutEffect(() => {
    if (!room) return;
    const nodes = frame.current.querySelectorAll(".node");
    const boxes = graph.steps.map(({ id }, n) => ({ id, width: boxWidth, height: nodes[n].offsetHeight }));
    setLayout(layOut(boxes, arrows, { inOrder, gap: room < 500 ? 10 : 22 }));
  }, [arrows, boxWidth, room > 0]);

  const most = Math.max(1, ...arrows.map((arrow) => arrow.count ?? 0));
  const arrow = (route) =>
    html`<${Arrow} route=${route} most=${most} faded=${selected && route.from !== selected && route.to !== selected} />`;
  function node(step, n) {
    const box = layout?.boxes.get(step.id);
    const place = box && { left: `${box.x - box.width / 2}px`, top: `${box.y - box.height / 2}px` };
    const shown = step.videos ? `in ${step.videos} of ${count(graph.videos, "video")}` : "in no video";
    return html`
      <li key=${step.id} style=${{ width: `${boxWidth}px`, ...place }}>
        <button class="node ${step.videos ? "" : "unseen"}" aria-pressed=${step.id === selected} title=${step.name} onClick=${() => onSelect(step.id)}>
          <b class="number">${n + 1}</b>
          <span><span class="clamp">${step.name}</span><span class="muted small">${shown}${step.optional ? ", optional" : ""}</span></span>
        </button>
      </li>
    `;
  }
  const size = layout ? { width: `${layout.width}px`, height: `${layout.height}px` } : { visibility: "hidden" };
  return html`
    <div ref=${frame} class="graph-frame">
      <div class="graph" style=${size}>
        <svg aria-hidden="true">${layout?.routes.map(arrow)}</svg>
        <ol aria-label="Steps in their usual order">${graph.steps.map(node)}</ol>
      </div>
    </div>
  `;
}
