// The heat map of how much each moment of a video attends to each instruction.

import { useEffect, useRef, useState } from "preact/hooks";
import { get, send } from "../base/api.js";
import { stretch } from "../base/format.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";
import { Loaded } from "../parts/status.js";
import { share } from "../parts/timeline.js";

const MATRICES = [
  ["f2k", "Frame to instruction"],
  ["attention", "With the order of steps"],
];
const COLUMNS = 1000;
const HEAT = "#e8590c";

/** `times` are the middles of the moments. */
function Strip({ weights, times, duration }) {
  const canvas = useRef();
  useEffect(() => {
    const context = canvas.current.getContext("2d");
    const edge = (n) => (n === 0 ? 0 : n === times.length ? duration : (times[n - 1] + times[n]) / 2);
    const column = (n) => Math.round((COLUMNS * edge(n)) / duration);
    context.clearRect(0, 0, COLUMNS, 1);
    context.fillStyle = HEAT;
    weights.forEach((weight, n) => {
      context.globalAlpha = weight;
      context.fillRect(column(n), 0, column(n + 1) - column(n), 1);
    });
  }, [weights]);
  return html`
    <canvas ref=${canvas} width=${COLUMNS} height="1" aria-hidden="true" />
  `;
}

function HeatMap({ aligned, matrix, duration, time, onSeek }) {
  const seekTo = ({ offsetX, currentTarget }) => onSeek((duration * offsetX) / currentTarget.clientWidth);
  const row = (step, n) => html`
    <li>
      <button
        class="line"
        title=${step.text}
        disabled=${step.start == null}
        onClick=${() => onSeek(step.start)}
      >
        <span class="grow clamp">${step.text}</span>
        <span class="time">${step.start == null ? "not shown" : stretch(step)}</span>
      </button>
      <div class="heat" onClick=${seekTo}>
        <${Strip} weights=${aligned[matrix][n]} times=${aligned.times} duration=${duration} />
        <i class="playhead" style=${{ left: share(time, duration) }} />
      </div>
    </li>
  `;
  return html`
    <ol class="heat-map">
      ${aligned.steps.map(row)}
    </ol>
    <p class="spread muted small">
      <span>
        ${aligned.document ? `Instructions of ${aligned.document}` : "Its steps: the task has no document"}
      </span>
      <span class="row">
        weak
        <i class="scale" />
        strong
      </span>
    </p>
  `;
}

async function align(video, steps) {
  const documents = video.task_id && (await get("/v1/documents", { task: video.task_id, limit: 1 })).total;
  if (!documents && !steps.length) return null;
  return send("POST", "/v1/align", { video: video.id, steps: documents ? null : steps });
}

export function Attention({ video, time, onSeek }) {
  const [matrix, setMatrix] = useState("f2k");
  const readable = Boolean(video.url || video.speech.length);
  const steps = [...new Set(video.segments.map(({ step }) => step))];
  const aligned = useLoad(() => readable && align(video, steps), [video.task_id, steps]);
  const map = (found) =>
    found
      ? html`
          <${HeatMap}
            aligned=${found}
            matrix=${matrix}
            duration=${video.duration}
            time=${time}
            onSeek=${onSeek}
          />
        `
      : html`
          <p class="muted">Add a document to this video's task to see where each instruction is shown.</p>
        `;
  const choice = ([key, name]) => html`
    <button aria-pressed=${key === matrix} onClick=${() => setMatrix(key)}>${name}</button>
  `;
  if (!readable) return null;
  return html`
    <section class="card stack" aria-label="Attention">
      <header class="spread">
        <h2>Where each instruction is shown</h2>
        ${
          aligned.data &&
          html`
            <div class="switch" role="group" aria-label="Kind of attention">${MATRICES.map(choice)}</div>
          `
        }
      </header>
      <${Loaded} from=${aligned} waiting="Comparing the video with the instructions…">${map}<//>
    </section>
  `;
}
