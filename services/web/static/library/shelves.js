// The videos and the documents of the library, or of one task.

import { get } from "../base/api.js";
import { clock, count } from "../base/format.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";
import { to } from "../base/routes.js";
import { Thumbnail } from "../parts/clip.js";
import { Icon } from "../parts/icon.js";
import { Pager, usePage } from "../parts/paged.js";
import { Problem } from "../parts/status.js";
import { RemoveButton } from "./removing.js";

function Shelf({ kind, title, size, layout, task, revision, onChange, children }) {
  const { query, pager, filter: name, narrow } = usePage(kind, size);
  async function load() {
    return { ...(await get(`/v1/${kind}`, { ...query, task, name })), name };
  }
  // Another page or name is a revision, so the old list stays on show, with the focus, until the new has come.
  const list = useLoad(load, [task], `${revision} ${pager.page} ${name}`);
  if (!list.data?.total && !list.data?.name)
    return html`
      <${Problem} error=${list.error} retry=${list.reload} />
    `;
  const find = `Find ${kind} by name`;
  const item = (entry) => html`
    <li key=${entry.id} class="removable">
      ${children(entry)}
      ${
        onChange &&
        html`
          <${RemoveButton} kind=${kind} entry=${entry} onRemoved=${onChange} />
        `
      }
    </li>
  `;
  return html`
    <section class="stack" aria-label=${title}>
      <header class="spread">
        <h2>
          ${title}${" "}
          <span class="tag">${list.data.total.toLocaleString("en")}</span>
        </h2>
        ${
          (list.data.total > size || list.data.name || name) &&
          html`
            <input
              type="search"
              aria-label=${find}
              placeholder=${find}
              maxlength="200"
              value=${name}
              onInput=${narrow}
            />
          `
        }
      </header>
      <ul class=${layout}>
        ${list.data[kind].map(item)}
      </ul>
      ${
        !list.data.total &&
        html`
          <p class="muted">None has that in its name.</p>
        `
      }
      <${Pager} ...${pager} total=${list.data.total} />
    </section>
  `;
}

const videoTile = (video) => html`
  <a class="tile" href=${to.video(video.id)}>
    <${Thumbnail} videoId=${video.id} time=${video.duration / 3} pixels=${video.content === "pixels"}>
      <span class="length">${clock(video.duration)}</span>
    <//>
    <span class="name">${video.name}</span>
    <span class="muted small">${video.task ?? "No task"}</span>
  </a>
`;

const documentLine = (document) => html`
  <a class="card document" href=${to.document(document.id)}>
    <${Icon} name="file-text" />
    <span>
      <span class="name">
        ${document.title}${" "}${
          document.approved &&
          html`
            <span class="tag good">Approved</span>
          `
        }
      </span>
      <span class="muted small">${count(document.steps.length, "instruction")} · ${document.task}</span>
    </span>
  </a>
`;

export const Videos = (props) => html`
  <${Shelf} kind="videos" title="Videos" size=${20} layout="grid" ...${props}>${videoTile}<//>
`;

export const Documents = (props) => html`
  <${Shelf} kind="documents" title="Documents" size=${9} layout="grid wide" ...${props}>${documentLine}<//>
`;
