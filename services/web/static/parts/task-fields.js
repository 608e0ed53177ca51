import { useId } from "preact/hooks";
import { every } from "../base/api.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";

const useTasks = (revision) => useLoad(() => every("tasks"), [], revision).data ?? [];

/** One of the library's tasks, by id, or `none`. */
export function TaskSelect({ value = "", none, onChange }) {
  const options = useTasks().map(
    ({ id, name }) => html`
      <option value=${id} selected=${id === value}>${name}</option>
    `,
  );
  return html`
    <select aria-label="Task" onChange=${({ target }) => onChange(target.value)}>
      <option value="">${none}</option>
      ${options}
    </select>
  `;
}

/** A task's name, old or new. */
export function TaskInput({ revision, ...attributes }) {
  const list = useId();
  return html`
    <input name="task" list=${list} autocomplete="off" ...${attributes} />
    <datalist id=${list}>
      ${useTasks(revision).map(
        ({ name }) => html`
          <option value=${name} />
        `,
      )}
    </datalist>
  `;
}
