// The graph: a button for each step, in reading order, over a drawing of the arrows.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../base/format.js";
import { html } from "../base/html.js";
import { Problem, Waiting } from "../parts/status.js";
import { branches, column } from "./layout.js";

const [BRANCH_WIDTH, COLUMN_WIDTH] = [190, 400];
// Smaller changes of width, as from a scroll bar, don't lay the graph out again.
const WIDTH_STEP = 16;
// An arrow seen fewer times than this is never drawn at full width.
const WIDEST_COUNT = 4;

function useWidth(element) {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) =>
      setWidth(contentRect.width - (contentRect.width % WIDTH_STEP)),
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return width;
}

/** Beside a straight arrow, and on the upright leg of one that goes round. */
function labelAt([start, turn, onward]) {
  if (!onward) return { x: start.x + 14, y: (start.y + turn.y) / 2 };
  return { x: turn.x, y: turn.y + Math.sign(onward.y - turn.y) * 24 };
}

function Arrow({ route: { kind, count, line, tip, stem, points }, most, faded }) {
  const thickness = count == null ? 2 : 1.3 + (4 * count) / most;
  const wing = (3.5 + thickness / 1.6) / Math.hypot(tip.x - stem.x, tip.y - stem.y);
  const [dx, dy] = [wing * (tip.y - stem.y), wing * (tip.x - stem.x)];
  return html`
    <g class="arrow ${kind} ${faded ? "faded" : ""}">
      <path class="shaft" d=${line} stroke-width=${thickness} />
      <path
        class="head"
        d="M${stem.x - dx},${stem.y - dy}L${stem.x + dx},${stem.y + dy}L${tip.x},${tip.y}z"
      />
      ${
        count > 0 &&
        html`
          <text ...${labelAt(points)}>${count}</text>
        `
      }
    </g>
  `;
}

export function Drawing({ graph, steps, arrows, inOrder, selected, onSelect }) {
  const frame = useRef();
  const room = useWidth(frame);
  const [{ layout, error }, setState] = useState({});
  useEffect(() => {
    let wanted = room > 0;
    // The browser wraps the names first, since the layout needs their heights.
    function boxes(width) {
      const nodes = [...frame.current.querySelectorAll(".node")];
      nodes.forEach(({ style }) => (style.width = `${width}px`));
      const measured = steps.map(({ id }, n) => ({ id, width, height: nodes[n].offsetHeight }));
      nodes.forEach(({ style }) => (style.width = ""));
      return measured;
    }
    async function draw() {
      await document.fonts.ready;
      if (!wanted) return;
      const [narrow, wide] = [BRANCH_WIDTH, Math.min(COLUMN_WIDTH, Math.round(0.64 * room))].map(boxes);
      const layout =
        (!inOrder && (await branches(narrow, arrows, room))) || (await column(wide, arrows, room));
      if (wanted) setState({ layout });
    }
    draw().catch((error) => setState({ error }));
    return () => (wanted = false);
  }, [arrows, room]);

  const most = Math.max(WIDEST_COUNT, ...arrows.map((arrow) => arrow.count ?? 0));
  const arrow = (route) => html`
    <${Arrow}
      route=${route}
      most=${most}
      faded=${selected && route.from !== selected && route.to !== selected}
    />
  `;
  function node(step) {
    const box = layout?.boxes.get(step.id);
    const place = box && { left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px` };
    const shown = step.videos ? `in ${step.videos} of ${count(graph.videos, "video")}` : "in no video";
    return html`
      <li key=${step.id} style=${place}>
        <button
          class="node ${step.videos ? "" : "unseen"}"
          aria-pressed=${step.id === selected}
          title=${step.name}
          onClick=${() => onSelect(step.id)}
        >
          <b class="number">${graph.steps.indexOf(step) + 1}</b>
          <span>
            <span class="clamp">${step.name}</span>
            <span class="muted small">${shown}${step.optional ? ", optional" : ""}</span>
          </span>
        </button>
      </li>
    `;
  }
  const size = layout
    ? { width: `${layout.width}px`, height: `${layout.height}px` }
    : { visibility: "hidden" };
  return html`
    <div ref=${frame} class="graph-frame">
      ${
        !layout &&
        (error
          ? html`
              <${Problem} error=${error} />
            `
          : html`
              <${Waiting}>Drawing…<//>
            `)
      }
      <div class="graph" style=${size}>
        <svg aria-hidden="true">${layout?.routes.map(arrow)}</svg>
        <ol aria-label="Steps in their usual order">
          ${steps.map(node)}
        </ol>
      </div>
    </div>
  `;
}
