// An open run: the picture, the step, what comes next, the checklist and questions.

import { useRef, useState } from "preact/hooks";
import { get, v1 } from "../base/api.js";
import { clock, percent } from "../base/format.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";
import { ClipCard } from "../parts/clip.js";
import { Heading } from "../parts/heading.js";
import { Icon } from "../parts/icon.js";
import { Mistakes } from "../parts/mistakes.js";
import { play } from "../parts/player.js";
import { Problem } from "../parts/status.js";
import { Questions } from "../search/answer.js";
import { useFollowing } from "./following.js";
import { Speaking } from "./speaking.js";

const EXAMPLES = ["What is left?", "Did I miss anything?"];
const MARKS = { now: "circle-dot", done: "circle-check", skipped: "triangle-alert", "to do": "circle" };
const SPEEDS = [1, 2, 4];

function Now({ update }) {
  const waiting = !update ? "Getting ready…" : update.task ? "Between steps" : "Watching for a step…";
  return html`
    <section class="card stack tight now" aria-label="Current step">
      <p class="above">Now</p>
      <h2 aria-live="polite">${update?.step ?? waiting}</h2>
      <p class="row joined small ${update?.step ? "" : "unseen"}">
        <progress aria-label="Confidence" value=${update?.confidence ?? 0} />
        <span>${percent(update?.confidence ?? 0)} sure</span>
      </p>
    </section>
  `;
}

function Next({ graph, update }) {
  const [first, ...others] = update.next;
  const step = graph.steps.find(({ name }) => name === first?.step);
  const detail = useLoad(
    () => step && get(v1`/tasks/${graph.task_id}/steps/${step.id}`, { limit: 1 }),
    [step?.id],
  ).data;
  const clip = detail?.clips[0];
  return html`
    <section class="card next" aria-label="Next step">
      <div class="stack tight">
        <p class="above">Next</p>
        <h2>${first?.step ?? "Nothing is left to do"}</h2>
        ${
          detail?.instructions[0] &&
          detail.instructions[0].text !== first.step &&
          html`
            <p class="small clamp">${detail.instructions[0].text}</p>
          `
        }
        ${
          others[0]?.probability >= 0.2 &&
          html`
            <p class="muted small">or ${others[0].step}</p>
          `
        }
      </div>
      ${
        clip?.url &&
        html`
          <${ClipCard} clip=${clip} title=${step.name} />
        `
      }
    </section>
  `;
}

function Checklist({ graph, update, warnings }) {
  function stateOf({ id, name }) {
    if (id === update?.step_id) return "now";
    if (update?.done.includes(name)) return "done";
    return warnings.some(({ kind, step_id }) => kind === "missing_step" && step_id === id)
      ? "skipped"
      : "to do";
  }
  const line = (step, state = stateOf(step)) => html`
    <li class="line" data-state=${state} aria-current=${state === "now"}>
      <${Icon} name=${MARKS[state]} />
      <span class="grow">${step.name}</span>
      <span class="time">${state}</span>
    </li>
  `;
  return html`
    <section class="card stack tight" aria-label="Checklist">
      <h2>Checklist</h2>
      <ol>
        ${graph.steps.map((step) => line(step))}
      </ol>
    </section>
  `;
}

function Transport({ preview, paused }) {
  const toggle = () => (paused ? play(preview.current) : preview.current.pause());
  const speed = ({ target }) =>
    (preview.current.playbackRate = preview.current.defaultPlaybackRate = Number(target.value));
  return html`
    <button onClick=${toggle}>
      <${Icon} name=${paused ? "play" : "pause"} />
      ${paused ? "Go on" : "Pause"}
    </button>
    <select aria-label="Speed" onChange=${speed}>
      ${SPEEDS.map(
        (n) => html`
          <option value=${n}>${n}×</option>
        `,
      )}
    </select>
  `;
}

export function Run({ source, task, shown, onEnd }) {
  const preview = useRef();
  const [paused, setPaused] = useState(false);
  const { run, update, warnings, trouble, finish } = useFollowing(source, task, preview, onEnd);
  const taskId = update?.task_id ?? task;
  const graph = useLoad(() => taskId && get(v1`/tasks/${taskId}/graph`), [taskId]).data;
  const actions = html`
    <${Speaking} step=${update?.step} warning=${warnings[0]} />
    ${
      source.recorded &&
      run &&
      html`
        <${Transport} preview=${preview} paused=${paused} />
      `
    }
    <button class="primary" aria-busy=${finish.busy} onClick=${finish.run}>
      <${Icon} name="flag" />
      Finish
    </button>
  `;
  const onPause = ({ target }) => setPaused(target.paused);
  return html`
    <div class="stack">
      <${Heading}
        title=${graph?.task ?? "Working out the task…"}
        above=${html`
          <span class="on-air" />
          ${` ${source.name} · ${clock(update?.time ?? 0)}`}
        `}
        actions=${actions}
        shown=${shown}
      />
      <${Problem} error=${finish.error ?? (trouble && { message: trouble })} />
      ${
        finish.error &&
        html`
          <p><button onClick=${() => onEnd({})}>Leave without a report</button></p>
        `
      }
      <div class="columns live">
        <div class="stack">
          <video
            ref=${preview}
            aria-label="What is being followed"
            muted
            playsinline
            onEnded=${finish.run}
            onPlay=${onPause}
            onPause=${onPause}
          />
          ${
            run &&
            html`
              <${Questions} label="Ask while you work" about=${{ run: run.id }} examples=${EXAMPLES} />
            `
          }
        </div>
        <div class="stack">
          <${Now} update=${update} />
          <div class="stack tight warnings" role="alert" aria-label="Warnings">
            <${Mistakes} mistakes=${warnings} />
          </div>
          ${
            graph &&
            update?.task &&
            html`
              <${Next} graph=${graph} update=${update} />
            `
          }
          ${
            graph &&
            html`
              <${Checklist} graph=${graph} update=${update} warnings=${warnings} />
            `
          }
        </div>
      </div>
    </div>
  `;
}
