import { render } from "preact";
import { html } from "../base/html.js";
import { useAction } from "../base/loading.js";
import { IconButton } from "./icon.js";
import { Problem } from "./status.js";

/** `content` is called with a function that closes the dialog. */
export function openDialog(title, content, size = "") {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  const close = () => dialog.close();
  dialog.className = size;
  dialog.setAttribute("aria-label", title);
  dialog.addEventListener("mousedown", ({ target }) => target === dialog && close());
  dialog.addEventListener("close", () => {
    removeEventListener("hashchange", close);
    render(null, dialog);
    dialog.remove();
  });
  addEventListener("hashchange", close);
  render(
    html`
      <div class="stack">
        <header class="spread">
          <h2>${title}</h2>
          <${IconButton} icon="x" label="Close" onClick=${close} />
        </header>
        ${content(close)}
      </div>
    `,
    dialog,
  );
  dialog.showModal();
  dialog.querySelector("input, select")?.focus();
}

/** Asks before `act`, which is given the values of the form's fields. A refusal leaves the form open. */
export function openForm({ title, body, verb, danger, act }) {
  function Form({ close }) {
    const action = useAction(({ target }) => act(Object.fromEntries(new FormData(target))).then(close));
    return html`
      <form class="stack" onSubmit=${action.run}>
        ${body}
        <${Problem} error=${action.error} />
        <div class="row end">
          <button type="button" onClick=${close}>Cancel</button>
          <button class=${danger ? "danger" : "primary"} aria-busy=${action.busy}>${verb}</button>
        </div>
      </form>
    `;
  }
  openDialog(
    title,
    (close) => html`
      <${Form} close=${close} />
    `,
  );
}
