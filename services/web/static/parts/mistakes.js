import { clock } from "../base/format.js";
import { html } from "../base/html.js";
import { Icon } from "./icon.js";

const KINDS = { missing_step: "Skipped", out_of_order: "Out of order", wrong_step: "Wrong step" };

export const Mistakes = ({ mistakes }) =>
  mistakes.map(
    ({ kind, time, reason }) => html`
      <p class="notice warning" key=${reason + time}>
        <${Icon} name="triangle-alert" />
        <span>
          <strong>${KINDS[kind]}, ${clock(time)}.</strong>
          ${` ${reason}`}
        </span>
      </p>
    `,
  );
