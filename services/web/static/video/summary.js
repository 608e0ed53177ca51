// The video cut down to its steps: played in place, or downloaded.

import { useEffect, useState } from "preact/hooks";
import { request, send } from "../base/api.js";
import { clock } from "../base/format.js";
import { html } from "../base/html.js";
import { useAction } from "../base/loading.js";
import { save } from "../base/saving.js";
import { Icon } from "../parts/icon.js";
import { play } from "../parts/player.js";
import { Problem } from "../parts/status.js";

const BUDGETS = [
  ["", "Whole steps"],
  ["0.5", "Half the video"],
  ["0.25", "A quarter"],
  ["0.1", "A tenth"],
];
const FORMATS = [
  { format: "mp4", name: "Cut video", suffix: "mp4", needsPixels: true },
  { format: "markdown", name: "Guide", suffix: "md" },
  { format: "vtt", name: "Chapters", suffix: "vtt" },
];
const WATCH_MS = 50;

/** While it has `cuts`, the player passes over everything between them. */
export function useOnlySteps(video, player) {
  const [cuts, setCuts] = useState();
  const stop = () => setCuts(undefined);
  useEffect(() => {
    if (!cuts) return;
    const element = player.current;
    element.currentTime = cuts[0].start;
    play(element);
    const timer = setInterval(() => {
      const cut = cuts.find(({ end }) => element.currentTime < end);
      if (!cut || element.ended) {
        element.pause();
        stop();
      } else if (element.currentTime < cut.start - WATCH_MS / 1000) element.currentTime = cut.start;
    }, WATCH_MS);
    return () => clearInterval(timer);
  }, [cuts]);
  async function start(budget) {
    const { segments } = await send("POST", "/v1/summaries", { video: video.id, budget });
    if (!segments.length) throw new Error("No step was found in this video.");
    setCuts(segments);
  }
  return { cuts, start, stop };
}

function Download({ video, budget, format, name, suffix }) {
  const download = useAction(async () => {
    const response = await request("POST", "/v1/summaries", { video: video.id, budget, format });
    save(await response.blob(), `${video.name}-summary.${suffix}`);
  });
  return html`
    <button
      class="quiet"
      aria-label="Download ${name} (.${suffix})"
      aria-busy=${download.busy}
      onClick=${download.run}
    >
      <${Icon} name="download" />
      ${name}
    </button>
    <${Problem} error=${download.error} />
  `;
}

export function Summary({ video, onlySteps }) {
  const [budget, setBudget] = useState(null);
  const { cuts, start, stop } = onlySteps;
  const toggle = useAction((_, chosen = budget, restart = false) =>
    cuts && !restart ? stop() : start(chosen),
  );
  function choose({ target }) {
    const chosen = Number(target.value) || null;
    setBudget(chosen);
    if (cuts) toggle.run(null, chosen, true);
  }
  const seconds = cuts?.reduce((sum, { start, end }) => sum + end - start, 0);
  const download = (format) => html`
    <${Download} video=${video} budget=${budget} ...${format} />
  `;
  return html`
    <section class="spread" aria-label="Summary">
      <div class="row">
        ${
          video.url &&
          html`
            <button
              class="primary"
              aria-pressed=${Boolean(cuts)}
              aria-busy=${toggle.busy}
              onClick=${toggle.run}
            >
              <${Icon} name=${cuts ? "check" : "scissors"} />
              Play only the steps${cuts && ` (${clock(seconds)})`}
            </button>
          `
        }
        <select aria-label="Length of the summary" onChange=${choose}>
          ${BUDGETS.map(
            ([value, name]) => html`
              <option value=${value}>${name}</option>
            `,
          )}
        </select>
      </div>
      <div class="row snug">
        ${FORMATS.filter(({ needsPixels }) => video.url || !needsPixels).map(download)}
      </div>
      <${Problem} error=${toggle.error} />
    </section>
  `;
}
