// The graph with its controls and legend.

import { useEffect, useMemo, useState } from "preact/hooks";
import { count } from "../base/format.js";
import { html } from "../base/html.js";
import { Pager, usePage } from "../parts/paged.js";
import { commonArrows, drawable, orderArrows, prerequisiteArrows } from "./arrows.js";
import { Drawing } from "./drawing.js";

const STEPS_A_PAGE = 40;
const KINDS = {
  required: "Must come first",
  tentative: "Probably must come first",
  habit: "Only a habit",
  against: "Skips or reverses a prerequisite",
};

function Legend({ arrows, inOrder }) {
  const entry = ([kind, name]) =>
    arrows.some((arrow) => arrow.kind === kind) &&
    html`
      <li class="row">
        <svg class="arrow ${kind}" aria-hidden="true"><path class="shaft" d="M0,5H30" /></svg>
        ${name}
      </li>
    `;
  return html`
    <ul class="row legend muted small" aria-label="Legend">
      ${Object.entries(KINDS).map(entry)}
      <li>${inOrder ? "Width and number: how often it was seen" : "Steps that no path joins may swap"}</li>
    </ul>
  `;
}

export function Graph({ graph, selected, onSelect }) {
  const [inOrder, setInOrder] = useState(true);
  const [withRare, setWithRare] = useState(false);
  const { query, pager } = usePage("steps", STEPS_A_PAGE);
  useEffect(() => {
    if (selected) pager.onPage(Math.floor(graph.steps.findIndex(({ id }) => id === selected) / STEPS_A_PAGE));
  }, [selected]);
  const { steps, arrows, rare, undrawn } = useMemo(() => {
    const steps = graph.steps.slice(query.offset, query.offset + query.limit);
    const all = inOrder ? orderArrows(graph) : prerequisiteArrows(graph);
    const common = inOrder ? commonArrows(all, graph.steps) : all;
    return { steps, rare: all.length - common.length, ...drawable(withRare ? all : common, steps) };
  }, [graph, inOrder, withRare, query.offset]);
  return html`
    <section class="card stack" aria-label="Step graph">
      <header class="spread">
        <div class="switch" role="group" aria-label="View">
          <button aria-pressed=${inOrder} onClick=${() => setInOrder(true)}>Orders seen</button>
          <button aria-pressed=${!inOrder} onClick=${() => setInOrder(false)}>Prerequisites</button>
        </div>
        ${
          rare > 0 &&
          html`
            <label class="check">
              <input type="checkbox" checked=${withRare} onChange=${() => setWithRare(!withRare)} />
              Show ${count(rare, "rare order")}
            </label>
          `
        }
      </header>
      <${Legend} arrows=${arrows} inOrder=${inOrder} />
      ${
        undrawn > 0 &&
        html`
          <p class="muted small">
            Not drawn here: ${count(undrawn, "arrow")}. Choose a step to list its own.
          </p>
        `
      }
      <${Pager} ...${pager} total=${graph.steps.length} />
      <${Drawing}
        key=${pager.page}
        steps=${steps}
        graph=${graph}
        arrows=${arrows}
        inOrder=${inOrder}
        selected=${selected}
        onSelect=${onSelect}
      />
    </section>
  `;
}
