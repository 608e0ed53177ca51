// The form in which a person corrects the names and times of a video's steps.

import { useEffect, useRef, useState } from "preact/hooks";
import { get, send, v1 } from "../base/api.js";
import { clock, secondsOf } from "../base/format.js";
import { html } from "../base/html.js";
import { useAction, useLoad } from "../base/loading.js";
import { openForm } from "../parts/dialog.js";
import { Icon, IconButton } from "../parts/icon.js";
import { Problem } from "../parts/status.js";

let rowsMade = 0;
const rowOf = ({ step, start, end }) => ({
  key: rowsMade++,
  step,
  start: clock(start, true),
  end: clock(end, true),
});

function segmentOf(row, n) {
  const [start, end] = [secondsOf(row.start), secondsOf(row.end)];
  if (Number.isNaN(start + end)) throw new Error(`Step ${n + 1}: write times as 1:05.5, or in seconds.`);
  if (end <= start) throw new Error(`Step ${n + 1} must end after it starts.`);
  return { step: row.step, start, end };
}

function Row({ row, number, time, onEdit, onRemove }) {
  const field = (name) => ({
    value: row[name],
    required: true,
    onInput: ({ target }) => onEdit({ [name]: target.value }),
  });
  const timeField = (name) => html`
    <input aria-label="Step ${number} ${name}" ...${field(name)} />
    <${IconButton}
      icon="locate-fixed"
      label="Make step ${number} ${name} at the player's time"
      onClick=${() => onEdit({ [name]: clock(Math.round(time * 10) / 10, true) })}
    />
  `;
  return html`
    <li class="correction">
      <input
        class="step"
        aria-label="Step ${number} name"
        list="known-steps"
        autocomplete="off"
        ...${field("step")}
      />
      ${timeField("start")} ${timeField("end")}
      <${IconButton} icon="trash-2" label="Remove step ${number}" onClick=${onRemove} />
    </li>
  `;
}

export function Correction({ video, steps, time, onChange, onClose }) {
  const [rows, setRows] = useState(() => steps.map(rowOf));
  const form = useRef();
  useEffect(() => form.current.querySelector("input, button").focus(), []);
  const known = useLoad(() => get(v1`/tasks/${video.task_id}/graph`), [video.task_id]).data?.steps ?? [];
  const path = v1`/videos/${video.id}/segments`;
  const save = useAction(() =>
    send("PUT", path, { segments: rows.map(segmentOf) })
      .then(onChange)
      .then(onClose),
  );
  const withdraw = () =>
    openForm({
      title: "Undo all corrections?",
      body: html`
        <p>This video gets back the steps that it had before.</p>
      `,
      verb: "Undo",
      danger: true,
      act: () => send("DELETE", path).then(onChange).then(onClose),
    });
  const add = () =>
    setRows([...rows, rowOf({ step: "", start: time, end: Math.min(time + 5, video.duration) })]);
  const line = (row, n) => html`
    <${Row}
      key=${row.key}
      row=${row}
      number=${n + 1}
      time=${time}
      onEdit=${(change) => setRows((all) => all.with(n, { ...all[n], ...change }))}
      onRemove=${() => setRows(rows.toSpliced(n, 1))}
    />
  `;
  return html`
    <form ref=${form} class="stack tight" onSubmit=${save.run}>
      <ol class="stack scroll">
        ${rows.map(line)}
      </ol>
      <datalist id="known-steps">
        ${known.map(
          ({ name }) => html`
            <option value=${name} />
          `,
        )}
      </datalist>
      <p class="muted small">This changes only this video. To rename a step everywhere, open its task.</p>
      <${Problem} error=${save.error} />
      <div class="spread">
        <button type="button" class="quiet" onClick=${add}>
          <${Icon} name="plus" />
          Add a step
        </button>
        <span class="row">
          <button type="button" onClick=${onClose}>Cancel</button>
          <button class="primary" aria-busy=${save.busy}>Save</button>
        </span>
      </div>
      ${
        steps.every(({ source }) => source === "correction") &&
        html`
          <button type="button" class="quiet" onClick=${withdraw}>Undo all corrections</button>
        `
      }
    </form>
  `;
}
