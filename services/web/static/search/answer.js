import { useState } from "preact/hooks";
import { get, v1 } from "../base/api.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";
import { to } from "../base/routes.js";
import { Instructions } from "../library/document.js";
import { ClipCard, openClip } from "../parts/clip.js";
import { openDialog } from "../parts/dialog.js";
import { Loaded, Problem, Waiting } from "../parts/status.js";
import { useAnswer } from "./asking.js";

const ORIGINS = {
  graph: "From the task's step graph",
  evidence: "Quoted from the library",
  model: "Worded by the language model, and checked against the library",
  run: "From this run",
};

function Passage({ citation: { document_id, instruction, text } }) {
  const document = useLoad(() => get(v1`/documents/${document_id}`), [document_id]);
  const marked = (found) => html`
    <div class="scroll" tabindex="0"><${Instructions} document=${found} marked=${instruction} /></div>
  `;
  return html`
    ${
      instruction == null
        ? html`
            <blockquote>${text}</blockquote>
          `
        : html`
            <${Loaded} from=${document}>${marked}<//>
          `
    }
    <p class="row end">
      <a class="button" href=${to.document(document_id, instruction)}>Open the document</a>
    </p>
  `;
}

function open(citation) {
  if (citation.video_id) openClip(citation, citation.step);
  else
    openDialog(
      citation.document,
      () => html`
        <${Passage} citation=${citation} />
      `,
    );
}

/** The text, with a button for each [1]. */
function withMarks(text, citations) {
  return text.split(/\[(\d+)\]/).map((part, n) => {
    if (n % 2 === 0) return part;
    const citation = citations[part - 1];
    if (!citation) return `[${part}]`;
    return html`
      <button class="mark" aria-label="Citation ${part}" onClick=${() => open(citation)}>${part}</button>
    `;
  });
}

function Citation({ citation, number }) {
  const mark = html`
    <span class="mark">${number}</span>
  `;
  if (citation.video_id) {
    return html`
      <${ClipCard} clip=${citation} title=${citation.step} caption=${citation.text}>${mark}<//>
    `;
  }
  const place = citation.instruction == null ? citation.kind : `instruction ${citation.instruction + 1}`;
  return html`
    <button class="tile" onClick=${() => open(citation)}>
      <span class="thumbnail quote">
        ${mark}
        <span class="clamp">${citation.text}</span>
      </span>
      <span class="name">${citation.document}</span>
      <span class="muted small">${place}</span>
    </button>
  `;
}

/** `asking` is the body of POST /v1/ask. It is asked once. */
export function Answer({ asking }) {
  const { text, answer, error } = useAnswer(asking);
  const citations = answer?.citations ?? [];
  const cited = (citation, n) => html`
    <li><${Citation} citation=${citation} number=${n + 1} /></li>
  `;
  return html`
    <div class="stack answer">
      ${
        ORIGINS[answer?.origin] &&
        html`
          <p class="above">${ORIGINS[answer.origin]}</p>
        `
      }
      <p class="words" aria-live="polite" aria-busy=${!answer && !error}>${withMarks(text, citations)}</p>
      ${
        !text &&
        !error &&
        html`
          <${Waiting}>Looking through the library…<//>
        `
      }
      <${Problem} error=${error} />
      ${
        citations.length > 0 &&
        html`
          <ol class="grid small" aria-label="Citations">
            ${citations.map(cited)}
          </ol>
        `
      }
    </div>
  `;
}

/** A box for questions about one video or run; `about` is added to each. */
export function Questions({ label, about, examples = [] }) {
  const [asked, setAsked] = useState();
  const ask = (question) => setAsked({ question, round: (asked?.round ?? 0) + 1 });
  function submit(event) {
    event.preventDefault();
    ask(event.target.elements.question.value);
    event.target.reset();
  }
  const chip = (question) => html`
    <button class="chip" onClick=${() => ask(question)}>${question}</button>
  `;
  return html`
    <section class="card stack" aria-label="Questions">
      <form class="row joined" onSubmit=${submit}>
        <input
          class="grow"
          name="question"
          aria-label=${label}
          placeholder=${label}
          autocomplete="off"
          required
        />
        <button>Ask</button>
      </form>
      ${
        examples.length > 0 &&
        html`
          <div class="row">${examples.map(chip)}</div>
        `
      }
      ${
        asked &&
        html`
          <h3>${asked.question}</h3>
          <${Answer} key=${asked.round} asking=${{ ...about, question: asked.question }} />
        `
      }
    </section>
  `;
}
