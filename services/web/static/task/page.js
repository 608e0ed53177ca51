import { get, v1 } from "../base/api.js";
import { count } from "../base/format.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";
import { to } from "../base/routes.js";
import { Documents, Videos } from "../library/shelves.js";
import { Heading } from "../parts/heading.js";
import { Icon } from "../parts/icon.js";
import { Loaded } from "../parts/status.js";
import { Graph } from "./graph.js";
import { StepPanel } from "./step.js";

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
