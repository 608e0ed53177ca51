import { get, v1 } from "../base/api.js";
import { clock, count, date } from "../base/format.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";
import { go, to } from "../base/routes.js";
import { save } from "../base/saving.js";
import { RemoveButton } from "../library/removing.js";
import { Heading } from "../parts/heading.js";
import { Icon } from "../parts/icon.js";
import { Mistakes } from "../parts/mistakes.js";
import { Loaded } from "../parts/status.js";
import { StepList, Timeline } from "../parts/timeline.js";
import { Questions } from "../search/answer.js";

function Verdict({ report: { steps, mistakes, warnings } }) {
  if (mistakes.length)
    return html`
      <${Mistakes} mistakes=${mistakes} />
    `;
  if (warnings.length) {
    return html`
      <p>Looking back, no deviation is certain. These warnings were given:</p>
      <${Mistakes} mistakes=${warnings} />
    `;
  }
  if (!steps.length)
    return html`
      <p class="notice">No step of any task in the library was seen.</p>
    `;
  return html`
    <p class="notice good">
      <${Icon} name="circle-check" />
      No step was found skipped or out of order.
    </p>
  `;
}

function page(report) {
  const download = () => save(new Blob([JSON.stringify(report, null, 2)]), `report-${report.id}.json`);
  const actions = html`
    <button onClick=${download}>
      <${Icon} name="download" />
      Download
    </button>
    <a class="button primary" href=${to.live()}>New run</a>
    <${RemoveButton}
      kind="runs"
      entry=${{ id: report.id, name: "this report" }}
      onRemoved=${() => go(to.live())}
    />
  `;
  return html`
    <div class="stack reading">
      <${Heading} title=${report.task ?? "Unknown task"} above="Report" actions=${actions}>
        ${date(report.created)} · ${clock(report.duration)} · ${count(report.steps.length, "step")}
      <//>
      <section class="stack tight" aria-label="Deviations"><${Verdict} report=${report} /></section>
      ${
        report.steps.length > 0 &&
        html`
          <section class="card stack tight">
            <${Timeline} steps=${report.steps} duration=${report.duration} />
            <${StepList} steps=${report.steps} />
          </section>
        `
      }
      ${
        report.mistakes.length > 0 &&
        report.warnings.length > 0 &&
        html`
          <details>
            <summary>Warnings given during the run</summary>
            <div class="stack tight"><${Mistakes} mistakes=${report.warnings} /></div>
          </details>
        `
      }
      <${Questions} label="Ask about this run" about=${{ run: report.id }} />
    </div>
  `;
}

export const ReportPage = ({ id }) => html`
  <${Loaded} from=${useLoad(() => get(v1`/runs/${id}/report`), [id])}>${page}<//>
`;
