// Uploads on their way, jobs at work, and what became of the files.

import { useEffect, useState } from "preact/hooks";
import { get, send, v1 } from "../base/api.js";
import { clock, count, percent } from "../base/format.js";
import { html } from "../base/html.js";
import { useAction, useLoad } from "../base/loading.js";
import { mayWrite } from "../base/session.js";
import { Icon, IconButton } from "../parts/icon.js";
import { Problem } from "../parts/status.js";
import { cancel, enqueue, ownJobs, uploads } from "./uploads.js";

const [BUSY_POLL_MS, IDLE_POLL_MS] = [1000, 10_000];
// How often the library is read again during one job.
const REFRESHES = 10;
const DISMISSED_KEPT = 200;
const FAULTS_SHOWN_MS = 24 * 3600 * 1000;

const isOpen = ({ state }) => state === "queued" || state === "running";
const faults = ({ files }) => files.filter(({ status }) => status === "failed" || status === "skipped");
const hasFailed = (job) => job.error || job.files.some(({ status }) => status === "failed");
const dismissed = () => JSON.parse(localStorage.getItem("dismissed") ?? "[]");

function Upload({ upload }) {
  const name =
    upload.folder || (upload.files.length > 1 ? count(upload.files.length, "file") : upload.files[0].name);
  return html`
    <li class="card stack tight">
      <div class="spread">
        <strong>${upload.error ? "Not uploaded:" : "Uploading"} ${name}</strong>
        <${IconButton} icon="x" label="Cancel the upload" onClick=${() => cancel(upload)} />
      </div>
      ${
        !upload.error &&
        html`
          <progress aria-label="Upload" value=${upload.progress} />
        `
      }
      <${Problem} error=${upload.error} retry=${() => enqueue(upload)} />
    </li>
  `;
}

function OpenJob({ job, waiting, onStopped }) {
  const stop = useAction(() => send("DELETE", v1`/jobs/${job.id}`).then(onStopped));
  const more = waiting ? ` · ${waiting} more waiting` : "";
  const left = job.seconds_left ? `, about ${clock(job.seconds_left)} left` : "";
  return html`
    <li class="card stack tight">
      <div class="spread">
        <strong>${job.state === "queued" ? "Waiting its turn" : (job.activity ?? "Starting")}</strong>
        <span class="row">
          <span class="muted small">${percent(job.progress)}${left}${more}</span>
          ${
            mayWrite() &&
            html`
              <button onClick=${stop.run}>Stop</button>
            `
          }
        </span>
      </div>
      <progress aria-label="Progress of the ${job.kind}" value=${job.progress} />
      <${Problem} error=${stop.error} />
    </li>
  `;
}

/** A folder becomes several jobs, and what became of them is told once. */
function EndedJobs({ jobs, onDismiss }) {
  const job = { files: jobs.flatMap(({ files }) => files), error: jobs.find(({ error }) => error)?.error };
  const tally = [...Map.groupBy(job.files, ({ status }) => status)].map(
    ([status, of]) => `${of.length} ${status}`,
  );
  const state = job.error
    ? "Failed"
    : jobs.some(({ state }) => state === "cancelled")
      ? "Stopped"
      : "Finished";
  const fault = ({ file, status, message }) => html`
    <li>
      <span class="tag ${status === "failed" ? "bad" : ""}">${status}</span>
      <span>
        <b>${file}:</b>
        ${` ${message}`}
      </span>
    </li>
  `;
  return html`
    <li class="card stack tight">
      <div class="spread">
        <strong class="row" role="status">
          <${Icon} name=${hasFailed(job) ? "circle-alert" : "circle-check"} />
          ${state}${tally.length ? `: ${tally.join(", ")}` : ""}
        </strong>
        <${IconButton} icon="x" label="Dismiss" onClick=${onDismiss} />
      </div>
      <${Problem} error=${job.error && { message: job.error }} />
      ${
        faults(job).length > 0 &&
        html`
          <ul class="faults">
            ${faults(job).map(fault)}
          </ul>
        `
      }
    </li>
  `;
}

/** `onChange` is called when the library may have changed. */
export function Jobs({ onChange }) {
  const [, redraw] = useState();
  const list = useLoad(() => get("/v1/jobs", { limit: Math.min(20 + ownJobs.size, 1000) }), [], ownJobs.size);
  const jobs = list.data?.jobs ?? [];
  const busy = jobs.some(isOpen);
  useEffect(() => {
    const uploading = () => redraw({});
    addEventListener("upload", uploading);
    return () => removeEventListener("upload", uploading);
  }, []);
  useEffect(() => {
    const timer = setTimeout(list.reload, busy ? BUSY_POLL_MS : IDLE_POLL_MS);
    return () => clearTimeout(timer);
  }, [list.data, list.error]);

  const state =
    list.data && jobs.map((job) => `${job.id} ${job.state} ${Math.floor(REFRESHES * job.progress)}`).join();
  // Also for the first answer: a job may have ended since the page read the library.
  useEffect(() => void (state && onChange()), [state]);

  const isNews = (job) =>
    ownJobs.has(job.id) || (hasFailed(job) && Date.now() - new Date(job.created) < FAULTS_SHOWN_MS);
  const open = jobs.filter(isOpen).reverse();
  const ended = jobs.filter((job) => !isOpen(job) && isNews(job) && !dismissed().includes(job.id));
  function dismiss() {
    const ids = [...dismissed().slice(-DISMISSED_KEPT), ...ended.map(({ id }) => id)];
    localStorage.setItem("dismissed", JSON.stringify(ids));
    redraw({});
  }
  if (!open.length && !ended.length && !uploads.size) return null;
  return html`
    <ul class="stack tight" aria-label="Progress">
      ${
        ended.length > 0 &&
        html`
          <${EndedJobs} jobs=${ended} onDismiss=${dismiss} />
        `
      }
      ${
        open.length > 0 &&
        html`
          <${OpenJob} job=${open[0]} waiting=${open.length - 1} onStopped=${list.reload} />
        `
      }
      ${[...uploads].map(
        (upload) => html`
          <${Upload} upload=${upload} />
        `,
      )}
    </ul>
  `;
}
