// Choosing what to follow, and the runs so far.

import { useRef, useState } from "preact/hooks";
import { get, v1 } from "../base/api.js";
import { count, date } from "../base/format.js";
import { html } from "../base/html.js";
import { useAction, useLoad } from "../base/loading.js";
import { to } from "../base/routes.js";
import { Thumbnail } from "../parts/clip.js";
import { Heading } from "../parts/heading.js";
import { Icon } from "../parts/icon.js";
import { Pager, usePage } from "../parts/paged.js";
import { Problem } from "../parts/status.js";
import { TaskSelect } from "../parts/task-fields.js";
import { camera, canFilm, canShare, libraryVideo, localFile, screen } from "./sources.js";

const SAMPLES = 5;

const Source = ({ icon, name, children, ...attributes }) => html`
  <button class="card source" ...${attributes}>
    <${Icon} name=${icon} />
    <strong>${name}</strong>
    <span class="muted small">${children}</span>
  </button>
`;

function Samples({ video, task, onChoose }) {
  const load = async () =>
    video ? [await get(v1`/videos/${video}`)] : (await get("/v1/videos", { task })).videos;
  const videos = (useLoad(load, [video, task]).data ?? []).filter(({ content }) => content === "pixels");
  const tile = (sample) => html`
    <li>
      <button class="tile" aria-label="Follow ${sample.name}" onClick=${() => onChoose(libraryVideo(sample))}>
        <${Thumbnail} videoId=${sample.id} time=${sample.duration / 3} pixels>
          <span class="play"><${Icon} name="play" /></span>
        <//>
        <span class="name">${sample.name}</span>
      </button>
    </li>
  `;
  if (!videos.length) return null;
  return html`
    <section class="stack">
      <h2>${video ? "Follow this video" : "Or try it on a video from the library"}</h2>
      <ul class="grid">
        ${videos.slice(0, SAMPLES).map(tile)}
      </ul>
    </section>
  `;
}

function PastRuns() {
  const { query, pager } = usePage("runs", 10);
  const list = useLoad(() => get("/v1/runs", query), [], pager.page).data;
  const line = ({ id, state, task, created, frames }) => html`
    <li>
      <a class="line" href=${state === "finished" ? to.report(id) : null}>
        <span class="grow">
          ${task ?? "Unknown task"}${" "}${
            state === "open" &&
            html`
              <span class="tag">still open</span>
            `
          }
        </span>
        <span class="time">${count(frames, "frame")} · ${date(created)}</span>
      </a>
    </li>
  `;
  if (!list?.total) return null;
  return html`
    <section class="stack" aria-label="Reports">
      <h2>Reports</h2>
      <ul class="card">
        ${list.runs.map(line)}
      </ul>
      <${Pager} ...${pager} total=${list.total} />
    </section>
  `;
}

export function Start({ query, error, onStart }) {
  const [task, setTask] = useState(query.task);
  const picker = useRef();
  const start = (source) => onStart({ source, task });
  const open = useAction(async (_, source) => start(await source()));
  const lacking = isSecureContext
    ? "This browser doesn't offer it."
    : "Browsers offer it only over HTTPS, or on localhost.";
  const samples = html`
    <${Samples} video=${query.video} task=${task} onChoose=${start} />
  `;
  return html`
    <div class="stack loose">
      <div class="stack">
        <${Heading}
          title="Follow live"
          actions=${html`
            <${TaskSelect} value=${task} none="Work out the task" onChange=${setTask} />
          `}
        >
          Do a task, and see the step you are on, what comes next and what you skipped. No picture is kept.
        <//>
        <${Problem} error=${open.error ?? error} />
        ${query.video && samples}
        <div class="grid wide">
          <${Source}
            icon="camera"
            name="Camera"
            disabled=${!canFilm}
            onClick=${(event) => open.run(event, camera)}
          >
            ${canFilm ? "Point it at your hands and the work." : lacking}
          <//>
          <${Source}
            icon="monitor-up"
            name="Share a screen"
            disabled=${!canShare}
            onClick=${(event) => open.run(event, screen)}
          >
            ${canShare ? "For tasks done in software." : lacking}
          <//>
          <${Source} icon="file-play" name="A video file" onClick=${() => picker.current.click()}>
            Check a recording without adding it to the library.
          <//>
        </div>
        <input
          ref=${picker}
          hidden
          type="file"
          accept="video/*"
          aria-label="File to follow"
          onChange=${({ target }) => start(localFile(target.files[0]))}
        />
      </div>
      ${!query.video && samples}
      <${PastRuns} />
    </div>
  `;
}
