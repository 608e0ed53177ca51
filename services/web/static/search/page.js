import { useState } from "preact/hooks";
import { get } from "../base/api.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";
import { go, to } from "../base/routes.js";
import { Heading } from "../parts/heading.js";
import { Icon } from "../parts/icon.js";
import { TaskSelect } from "../parts/task-fields.js";
import { Answer } from "./answer.js";
import { SearchBox, Suggestions } from "./box.js";
import { Results } from "./results.js";

const QUESTION = /[?？]$|^(what|when|where|which|who|why|how|is|are|do|does|did|can|could|should|must)\b/i;

function Findings({ q, task }) {
  const [asked, setAsked] = useState(QUESTION.test(q));
  return html`
    ${
      asked
        ? html`
            <section class="card" aria-label="Answer"><${Answer} asking=${{ question: q, task }} /></section>
          `
        : html`
            <p>
              <button onClick=${() => setAsked(true)}>
                <${Icon} name="message-circle" />
                Answer it as a question
              </button>
            </p>
          `
    }
    <${Results} q=${q} task=${task} />
  `;
}

function FirstSuggestions({ task }) {
  const first = useLoad(() => get("/v1/tasks", { limit: 1 }), []).data?.tasks[0];
  return html`
    <${Suggestions} task=${task ? { id: task } : first} />
  `;
}

export function SearchPage({ query: { q, task } }) {
  return html`
    <div class="stack">
      <${Heading} title="Search and ask">
        Find a moment by what is seen or said. End with “?” for a cited answer.
      <//>
      <div class="search-row">
        <${SearchBox} q=${q} task=${task} focused=${!q} />
        <${TaskSelect} value=${task} none="All tasks" onChange=${(id) => go(to.search(q, id))} />
      </div>
      ${
        q
          ? html`
              <${Findings} key=${`${task} ${q}`} q=${q} task=${task} />
            `
          : html`
              <${FirstSuggestions} task=${task} />
            `
      }
    </div>
  `;
}
