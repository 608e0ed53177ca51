import { useMemo, useState } from "preact/hooks";
import { get, v1 } from "../base/api.js";
import { count } from "../base/format.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";
import { to } from "../base/routes.js";
import { Documents, Videos } from "../library/shelves.js";
import { Heading } from "../parts/heading.js";
import { Icon } from "../parts/icon.js";
import { Loaded } from "../parts/status.js";
import { commonArrows, orderArrows, prerequisiteArrows } from "./arrows.js";
import { Drawing } from "./drawing.js";
import { StepPanel } from "./step.js";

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

function Graph({ graph, selected, onSelect }) {
  const [inOrder, setInOrder] = useState(true);
  const [withRare, setWithRare] = useState(false);
  const { all, common, prerequisites } = useMemo(() => {
    const all = orderArrows(graph);
    return { all, common: commonArrows(all, graph.steps), prerequisites: prerequisiteArrows(graph) };
  }, [graph]);
  const arrows = inOrder ? (withRare ? all : common) : prerequisites;
  return html`
    <section class="card stack" aria-label="Step graph">
      <header class="spread">
        <div class="switch" role="group" aria-label="View">
          <button aria-pressed=${inOrder} onClick=${() => setInOrder(true)}>Orders seen</button>
          <button aria-pressed=${!inOrder} onClick=${() => setInOrder(false)}>Prerequisites</button>
        </div>
        ${
          inOrder &&
          all.length > common.length &&
          html`
            <label class="check">
              <input type="checkbox" checked=${withRare} onChange=${() => setWithRare(!withRare)} />
              Show ${count(all.length - common.length, "rare order")}
            </label>
          `
        }
      </header>
      <${Legend} arrows=${arrows} inOrder=${inOrder} />
      <${Drawing}
        graph=${graph}
        arrows=${arrows}
        inOrder=${inOrder}
        selected=${selected}
        onSelect=${onSelect}
      />
    </section>
  `;
}

export function TaskPage({ id, query }) {
  const found = useLoad(() => get(v1`/tasks/${id}/graph`), [id]);
  const select = (step) => location.replace(to.task(id, step));
  function page(graph) {
    const chosen = graph.steps.find((step) => step.id === query.step);
    const actions = html`
      <a class="button" href=${to.search(null, graph.task_id)}>
        <${Icon} name="search" />
        Search and ask
      </a>
      <a class="button primary" href=${to.live({ task: graph.task_id })}>
        <${Icon} name="radio" />
        Do it live
      </a>
    `;
    return html`
      <div class="stack loose">
        <div class="stack">
          <${Heading} title=${graph.task} above="Task" actions=${actions}>
            ${count(graph.steps.length, "step")}, seen in ${count(graph.videos, "video")}
          <//>
          ${
            graph.steps.length
              ? html`
                  <div class="columns">
                    <${Graph}
                      graph=${graph}
                      selected=${chosen?.id}
                      onSelect=${(step) => select(step === chosen?.id ? null : step)}
                    />
                    <${StepPanel}
                      graph=${graph}
                      step=${chosen ?? graph.steps[0]}
                      chosen=${Boolean(chosen)}
                      onSelect=${select}
                      onChange=${found.reload}
                    />
                  </div>
                `
              : html`
                  <p class="notice">
                    No step is known yet. Add a document or more videos, or mark the steps of a video.
                  </p>
                `
          }
        </div>
        <${Videos} task=${graph.task_id} />
        <${Documents} task=${graph.task_id} />
      </div>
    `;
  }
  return html`
    <${Loaded} from=${found}>${page}<//>
  `;
}
