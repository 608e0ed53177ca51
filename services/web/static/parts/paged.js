import { useState } from "preact/hooks";
import { html } from "../base/html.js";

/** `page` counts from 0. */
export function Pager({ what, page, size, total, onPage }) {
  const last = Math.max(0, Math.ceil(total / size) - 1);
  if (!last && !page) return null;
  const range = [page * size + 1, Math.min(total, (page + 1) * size)].join("–");
  return html`
    <nav class="row pager" aria-label="Pages of ${what}">
      <button disabled=${!page} onClick=${() => onPage(Math.min(last, page - 1))}>Previous</button>
      <span class="muted small">${range} of ${total.toLocaleString("en")}</span>
      <button disabled=${page >= last} onClick=${() => onPage(page + 1)}>Next</button>
    </nav>
  `;
}

/** The page of a list that is on show, and what its `Pager` needs. `narrow` handles the input that gives `filter`. */
export function usePage(what, size) {
  const [page, onPage] = useState(0);
  const [filter, setFilter] = useState("");
  function narrow({ target }) {
    setFilter(target.value);
    onPage(0);
  }
  return { query: { limit: size, offset: page * size }, pager: { what, page, size, onPage }, filter, narrow };
}
