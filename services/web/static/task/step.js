// One step of a task: its clips, its instructions and its neighbours.

import { useEffect, useRef } from "preact/hooks";
import { get, send, v1 } from "../base/api.js";
import { count, percent } from "../base/format.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";
import { to } from "../base/routes.js";
import { mayWrite } from "../base/session.js";
import { ClipCard } from "../parts/clip.js";
import { openForm } from "../parts/dialog.js";
import { Icon, IconButton } from "../parts/icon.js";
import { Pager, usePage } from "../parts/paged.js";
import { Loaded } from "../parts/status.js";

const ORIGINS = { document: "a document says so", approved: "the approved procedure", pinned: "pinned" };

function Evidence({ graph, step }) {
  const { query, pager } = usePage("clips", 4);
  const load = () => get(v1`/tasks/${graph.task_id}/steps/${step.id}`, query);
  const detail = useLoad(load, [step], pager.page);
  const instruction = ({ text, document, document_id, position }) => html`
    <blockquote>
      ${text}
      <br />
      <a class="small" href=${to.document(document_id, position)}>${document}, instruction ${position + 1}</a>
    </blockquote>
  `;
  const shown = ({ clips, total, instructions }) => html`
    ${instructions.map(instruction)}
    <h3>${total ? count(total, "clip") : "No video shows this step"}</h3>
    <ul class="grid pair">
      ${clips.map(
        (clip) => html`
          <li><${ClipCard} clip=${clip} title=${step.name} /></li>
        `,
      )}
    </ul>
    <${Pager} ...${pager} total=${total} />
  `;
  return html`
    <${Loaded} from=${detail}>${shown}<//>
  `;
}

function Neighbours({ title, steps, onSelect }) {
  const line = ([id, name, note]) => html`
    <li>
      <button class="line" onClick=${() => onSelect(id)}>
        <span class="grow">${name}</span>
        <span class="time">${note}</span>
      </button>
    </li>
  `;
  return (
    steps.length > 0 &&
    html`
      <div>
        <h3>${title}</h3>
        <ul aria-label=${title}>
          ${steps.map(line)}
        </ul>
      </div>
    `
  );
}

function Edits({ graph, step, onChange, onSelect }) {
  const path = v1`/tasks/${graph.task_id}/steps/${step.id}`;
  const others = graph.steps
    .filter(({ id }) => id !== step.id)
    .map(
      ({ id, name }) => html`
        <option value=${id}>${name}</option>
      `,
    );
  const rename = () =>
    openForm({
      title: "Rename the step in every video",
      body: html`
        <label>
          Name
          <input name="name" defaultValue=${step.name} required />
        </label>
      `,
      verb: "Rename",
      act: (body) => send("PATCH", path, body).then(onChange),
    });
  const merge = () =>
    openForm({
      title: `Merge “${step.name}”`,
      body: html`
        <label>
          Into
          <select name="into">
            ${others}
          </select>
        </label>
        <p>The two become one step. This can't be undone.</p>
      `,
      verb: "Merge",
      danger: true,
      act: (body) =>
        send("POST", `${path}/merge`, body)
          .then(onChange)
          .then(() => onSelect(body.into)),
    });
  return html`
    <div class="row">
      <button onClick=${rename}>
        <${Icon} name="pencil" />
        Rename
      </button>
      ${
        others.length > 0 &&
        html`
          <button onClick=${merge}>
            <${Icon} name="merge" />
            Merge
          </button>
        `
      }
    </div>
  `;
}

/** On a narrow screen it is a sheet, shown only once a step is `chosen`. */
export function StepPanel({ graph, step, chosen, onSelect, onChange }) {
  const panel = useRef();
  useEffect(() => {
    if (!chosen) return;
    panel.current.scrollTop = 0;
    panel.current.focus({ preventScroll: true });
  }, [step.id, chosen]);
  function close() {
    document.querySelector(".node[aria-pressed=true]")?.focus();
    onSelect(null);
  }
  const reason = (rule) => ORIGINS[rule.origin] ?? `${rule.support} of ${count(rule.total, "video")}`;
  const needs = graph.requires
    .filter(({ step_id }) => step_id === step.id)
    .map((r) => [r.needs_id, r.needs, reason(r)]);
  const next = graph.next
    .filter(({ from_id }) => from_id === step.id)
    .map((n) => [n.to_id, n.to, n.count ? `${n.count}× · ${percent(n.probability)}` : ORIGINS.document]);
  return html`
    <aside
      ref=${panel}
      class="card stack step-panel ${chosen ? "chosen" : ""}"
      aria-label="Step"
      tabindex="-1"
      onKeyDown=${({ key }) => key === "Escape" && close()}
    >
      <header class="spread joined">
        <div>
          <p class="above">Step ${graph.steps.indexOf(step) + 1}</p>
          <h2>${step.name}</h2>
        </div>
        ${
          chosen &&
          html`
            <${IconButton} icon="x" label="Close the step" onClick=${close} />
          `
        }
      </header>
      <${Evidence} key=${step.id} graph=${graph} step=${step} />
      <${Neighbours} title="Needs first" steps=${needs} onSelect=${onSelect} />
      <${Neighbours} title="Followed by" steps=${next} onSelect=${onSelect} />
      ${
        mayWrite() &&
        html`
          <${Edits} graph=${graph} step=${step} onChange=${onChange} onSelect=${onSelect} />
        `
      }
    </aside>
  `;
}
