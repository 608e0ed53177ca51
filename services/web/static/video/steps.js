import { useEffect, useRef, useState } from "preact/hooks";
import { get, v1 } from "../base/api.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";
import { mayWrite } from "../base/session.js";
import { Icon } from "../parts/icon.js";
import { Mistakes } from "../parts/mistakes.js";
import { Problem } from "../parts/status.js";
import { StepList } from "../parts/timeline.js";
import { Correction } from "./correction.js";

const SOURCES = {
  correction: "Corrected by a person",
  annotation: "From an annotation",
  chapter: "From the video's chapters",
  aligner: "Found by Stepsight, and not checked by a person",
};

export function Steps({ video, steps, time, onSeek, onChange }) {
  const [correcting, setCorrecting] = useState();
  const button = useRef();
  useEffect(() => void (correcting === false && button.current.focus()), [correcting]);
  const report = useLoad(
    () => (steps.length ? get(v1`/videos/${video.id}/report`) : null),
    [video.task_id, steps],
  );
  const list = html`
    <div class="scroll"><${StepList} steps=${steps} time=${time} onSeek=${onSeek} /></div>
    <p class="muted small">
      ${SOURCES[steps[0]?.source] ?? (video.task ? "No step is known." : "Steps need a task, and it has none.")}
    </p>
    <${Mistakes} mistakes=${report.data?.mistakes ?? []} />
    <${Problem} error=${report.error} />
  `;
  return html`
    <section class="card stack tight" aria-label="Steps in this video">
      <header class="spread">
        <h2>Steps</h2>
        ${
          mayWrite() &&
          video.task &&
          !correcting &&
          html`
            <button ref=${button} class="quiet" onClick=${() => setCorrecting(true)}>
              <${Icon} name="pencil" />
              Correct
            </button>
          `
        }
      </header>
      ${
        correcting
          ? html`
              <${Correction}
                video=${video}
                steps=${steps}
                time=${time}
                onChange=${onChange}
                onClose=${() => setCorrecting(false)}
              />
            `
          : list
      }
    </section>
  `;
}
