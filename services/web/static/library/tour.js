import { html } from "../base/html.js";
import { Icon } from "../parts/icon.js";

const USES = [
  [
    "workflow",
    "See how it is done",
    "Each task's steps as a graph: what must come first, and what is only habit.",
  ],
  [
    "search",
    "Find and ask",
    "Describe a moment or ask a question. Answers cite the clip or the instruction.",
  ],
  [
    "radio",
    "Follow along",
    "Point a camera or share a screen. It tells the step, the next one, and what was skipped.",
  ],
];

const use = ([icon, title, text]) => html`
  <li class="card stack tight">
    <${Icon} name=${icon} />
    <h2>${title}</h2>
    <p class="muted">${text}</p>
  </li>
`;

export const Tour = () => html`
  <ul class="grid wide tour" aria-label="What you can do then">
    ${USES.map(use)}
  </ul>
`;
