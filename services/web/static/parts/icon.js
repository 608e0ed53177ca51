import { html } from "../base/html.js";

/** `name` is one of Lucide's. */
export const Icon = ({ name }) => html`
  <svg class="icon" aria-hidden="true"><use href="/app/libraries/lucide-static/sprite.svg#${name}" /></svg>
`;

export const IconButton = ({ icon, label, onClick }) => html`
  <button type="button" class="quiet square" aria-label=${label} title=${label} onClick=${onClick}>
    <${Icon} name=${icon} />
  </button>
`;
