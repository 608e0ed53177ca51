import { useEffect, useRef } from "preact/hooks";
import { get, send, v1 } from "../base/api.js";
import { count } from "../base/format.js";
import { html } from "../base/html.js";
import { useAction, useLoad } from "../base/loading.js";
import { go, to } from "../base/routes.js";
import { mayWrite } from "../base/session.js";
import { Heading } from "../parts/heading.js";
import { Loaded, Problem } from "../parts/status.js";
import { RemoveButton } from "./removing.js";

/** `marked` is the index of an instruction to bring into view. */
export function Instructions({ document, marked }) {
  const list = useRef();
  useEffect(
    () => void list.current.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" }),
    [marked],
  );
  const part = (instruction) =>
    [...new Set([instruction?.method, instruction?.section])].filter(Boolean).join(": ");
  const line = (instruction, n, all) => html`
    <li>
      ${
        part(instruction) &&
        part(instruction) !== part(all[n - 1]) &&
        html`
          <h3 class="part">${part(instruction)}</h3>
        `
      }
      <p class="line" aria-current=${n === marked}>
        <b class="number">${n + 1}</b>
        <span class="grow">${instruction.text}</span>
        ${
          instruction.page &&
          html`
            <span class="time">p. ${instruction.page}</span>
          `
        }
      </p>
    </li>
  `;
  return html`
    <ol ref=${list} aria-label="Instructions">
      ${document.steps.map(line)}
    </ol>
  `;
}

const Things = ({ title, things }) =>
  things.length > 0 &&
  html`
    <section class="card stack tight">
      <h2>${title}</h2>
      <ul class="things">
        ${things.map(
          (thing) => html`
            <li>${thing}</li>
          `,
        )}
      </ul>
    </section>
  `;

export function DocumentPage({ id, query }) {
  const found = useLoad(() => get(v1`/documents/${id}`), [id]);
  const approve = useAction(() =>
    send("PATCH", v1`/documents/${id}`, { approved: !found.data.approved }).then(found.reload),
  );
  const actions = (document) => html`
    <button
      aria-busy=${approve.busy}
      title="An approved order outranks what the videos do"
      onClick=${approve.run}
    >
      ${document.approved ? "Withdraw approval" : "Approve as the procedure"}
    </button>
    <${RemoveButton} kind="documents" entry=${document} onRemoved=${() => go(to.library())} />
  `;
  const page = (document) => html`
    <div class="stack reading">
      <${Heading}
        title=${document.title}
        above=${html`
          <a href=${to.task(document.task_id)}>${document.task}</a>
        `}
        actions=${mayWrite() && actions(document)}
      >
        ${document.name} · ${count(document.steps.length, "instruction")}${" "}
        ${
          document.approved &&
          html`
            <span class="tag good">Approved</span>
          `
        }
      <//>
      <${Problem} error=${approve.error} />
      <${Things} title="Ingredients" things=${document.ingredients} />
      <${Things} title="Tools" things=${document.tools} />
      <div class="card"><${Instructions} document=${document} marked=${Number(query.instruction)} /></div>
    </div>
  `;
  return html`
    <${Loaded} from=${found}>${page}<//>
  `;
}
