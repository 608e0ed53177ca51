import { useEffect, useRef } from "preact/hooks";
import { get, v1 } from "../base/api.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";
import { go, to } from "../base/routes.js";
import { Icon } from "../parts/icon.js";

const LONGEST_NAME = 60;

export function SearchBox({ q = "", task, focused }) {
  const input = useRef();
  useEffect(() => void (input.current.value = q), [q]);
  useEffect(() => void (focused && input.current.focus()), []);
  function submit(event) {
    event.preventDefault();
    go(to.search(input.current.value.trim(), task));
  }
  return html`
    <form class="search-box" role="search" onSubmit=${submit}>
      <${Icon} name="search" />
      <input
        ref=${input}
        type="search"
        aria-label="Search or ask"
        placeholder="Describe a moment, or ask"
        required
      />
      <button class="primary">Go</button>
    </form>
  `;
}

/** Things to try, made from a task's own steps. */
export function Suggestions({ task }) {
  const graph = useLoad(() => task && get(v1`/tasks/${task.id}/graph`), [task?.id]).data;
  if (!graph?.steps.length) return null;
  const short = graph.steps.map(({ name }) => name).filter((name) => name.length <= LONGEST_NAME);
  const texts = [
    short.length > 2 && `What comes after "${short[1]}"?`,
    `What are the steps of ${graph.task}?`,
    short.at(-1),
  ];
  const chip = (text) => html`
    <li><a class="chip" href=${to.search(text)}>${text}</a></li>
  `;
  return html`
    <ul class="row" aria-label="Things to try">
      ${texts.filter(Boolean).map(chip)}
    </ul>
  `;
}
