import { html } from "../base/html.js";
import { Icon } from "./icon.js";

export const Problem = ({ error, retry }) =>
  error &&
  html`
    <p class="notice bad" role="alert">
      <${Icon} name="circle-alert" />
      <span>${error.message}</span>
      ${
        retry &&
        html`
          <button type="button" onClick=${retry}>Try again</button>
        `
      }
    </p>
  `;

export const Waiting = ({ children = "Loading…" }) => html`
  <p class="waiting" role="status">${children}</p>
`;

/** Calls its child with the data of `from`, a result of `useLoad`, once that has come. */
export function Loaded({ from, waiting, children }) {
  if (from.error)
    return html`
      <${Problem} error=${from.error} retry=${from.reload} />
    `;
  return "data" in from
    ? children(from.data)
    : html`
        <${Waiting} children=${waiting} />
      `;
}
