import { useEffect } from "preact/hooks";
import { html } from "../base/html.js";

/** The page's title, also in the browser's tab. `above` says where it belongs, and the children what it is. */
export function Heading({ title, above, actions, shown = true, children }) {
  useEffect(() => {
    if (shown) document.title = `${title} · Stepsight`;
  }, [title, shown]);
  return html`
    <header class="heading">
      <div>
        ${
          above &&
          html`
            <p class="above">${above}</p>
          `
        }
        <h1>${title}</h1>
        ${
          children &&
          html`
            <p class="muted">${children}</p>
          `
        }
      </div>
      ${
        actions &&
        html`
          <div class="row">${actions}</div>
        `
      }
    </header>
  `;
}
