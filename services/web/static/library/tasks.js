import { get, v1 } from "../base/api.js";
import { count } from "../base/format.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";
import { to } from "../base/routes.js";
import { Thumbnail } from "../parts/clip.js";
import { Pager, usePage } from "../parts/paged.js";

const PAGE = 6;
const STEPS_SHOWN = 3;

function TaskCard({ task, revision }) {
  const load = () =>
    Promise.all([get(v1`/tasks/${task.id}/graph`), get("/v1/videos", { task: task.id, limit: 20 })]);
  const [graph, list] = useLoad(load, [task.id], revision).data ?? [];
  const cover = list?.videos.find((video) => video.content === "pixels");
  const strip = [0.2, 0.5, 0.8].map(
    (at) => html`
      <${Thumbnail} videoId=${cover?.id} time=${at * cover?.duration} pixels size=${160} />
    `,
  );
  const more = graph?.steps.length - STEPS_SHOWN;
  return html`
    <li>
      <a class="card task-card" href=${to.task(task.id)}>
        ${
          cover &&
          html`
            <span class="strip">${strip}</span>
          `
        }
        <h3>${task.name}</h3>
        ${
          graph &&
          html`
            <p class="muted small">${count(graph.steps.length, "step")} · ${count(list.total, "video")}</p>
            <ol class="path">
              ${graph.steps.slice(0, STEPS_SHOWN).map(
                ({ name }) => html`
                  <li><span>${name}</span></li>
                `,
              )}
              ${
                more > 0 &&
                html`
                  <li class="muted"><span>and ${more} more</span></li>
                `
              }
            </ol>
          `
        }
      </a>
    </li>
  `;
}

export function Tasks({ tasks, revision }) {
  const { query, pager, filter, narrow } = usePage("tasks", PAGE);
  const found = tasks.filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()));
  const card = (task) => html`
    <${TaskCard} key=${task.id} task=${task} revision=${revision} />
  `;
  if (!tasks.length) return null;
  return html`
    <section class="stack" aria-label="Tasks">
      <header class="spread">
        <h2>
          Tasks${" "}
          <span class="tag">${tasks.length}</span>
        </h2>
        ${
          (tasks.length > PAGE || filter) &&
          html`
            <input type="search" aria-label="Find a task" placeholder="Find a task" onInput=${narrow} />
          `
        }
      </header>
      <ul class="grid wide">
        ${found.slice(query.offset, query.offset + PAGE).map(card)}
      </ul>
      ${
        !found.length &&
        html`
          <p class="muted">No task has that in its name.</p>
        `
      }
      <${Pager} ...${pager} total=${found.length} />
    </section>
  `;
}
