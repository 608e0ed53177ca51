import { get } from "../base/api.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";
import { to } from "../base/routes.js";
import { ClipCard } from "../parts/clip.js";
import { Icon } from "../parts/icon.js";
import { Loaded } from "../parts/status.js";

// Search lists the nearest videos even when none is near. Unrelated queries score below this.
const LEAST_SCORE = 0.3;
// Beside a good match, anything that scores less than this share of it is noise.
const LEAST_SHARE = 0.75;
const [DOCUMENTS_SHOWN, STEPS_SHOWN] = [3, 4];

/** Each video's best moment, and its others that are nearly as good. */
function tilesOf({ video, video_id, task, score, moments }) {
  if (!moments.length) {
    const tile = html`
      <a class="card document" href=${to.video(video_id)}>
        <${Icon} name="film" />
        ${video}
      </a>
    `;
    return [{ score, tile }];
  }
  return moments
    .filter((moment) => moment.score >= LEAST_SHARE * moments[0].score)
    .map((moment) => ({
      score: score * (moment.score / moments[0].score || 1),
      tile: html`
        <${ClipCard}
          clip=${{ ...moment, video, video_id }}
          title=${moment.step}
          caption=${moment.step ?? (moment.text ? `“${moment.text}”` : task)}
        />
      `,
    }));
}

const grid = (tiles) => html`
  <ul class="grid">
    ${tiles.map(
      ({ tile }) => html`
        <li>${tile}</li>
      `,
    )}
  </ul>
`;

const documentCard = ({ document_id, title, text }) => html`
  <li>
    <a class="card document" href=${to.document(document_id)}>
      <${Icon} name="file-text" />
      <span>
        <span class="name">${title}</span>
        <span class="muted small clamp">${text}</span>
      </span>
    </a>
  </li>
`;

const stepChip = ({ step, step_id, task, task_id }) => html`
  <li>
    <a class="chip" href=${to.task(task_id, step_id)}>
      ${step}
      <span class="muted">${` · ${task}`}</span>
    </a>
  </li>
`;

function found({ results, documents, steps }) {
  const tiles = results.flatMap(tilesOf).sort((a, b) => b.score - a.score);
  const least = Math.max(LEAST_SCORE, LEAST_SHARE * (tiles[0]?.score ?? 0));
  const { near = [], far = [] } = Object.groupBy(tiles, ({ score }) => (score >= least ? "near" : "far"));
  const read = documents.filter(({ score }) => score >= LEAST_SCORE).slice(0, DOCUMENTS_SHOWN);
  const named = steps.filter(({ score }) => score >= least).slice(0, STEPS_SHOWN);
  return html`
    ${
      named.length > 0 &&
      html`
        <section class="row" aria-label="Steps">
          <h2>Steps</h2>
          <ul class="row">
            ${named.map(stepChip)}
          </ul>
        </section>
      `
    }
    <section class="stack" aria-label="Moments">
      <h2>Moments</h2>
      ${
        near.length
          ? grid(near)
          : html`
              <p class="muted" role="status">No video clearly shows this.</p>
            `
      }
      ${
        far.length > 0 &&
        html`
          <details open=${!near.length}>
            <summary>Weaker matches</summary>
            ${grid(far)}
          </details>
        `
      }
    </section>
    ${
      read.length > 0 &&
      html`
        <section class="stack" aria-label="Documents">
          <h2>Documents</h2>
          <ul class="grid wide">
            ${read.map(documentCard)}
          </ul>
        </section>
      `
    }
  `;
}

export function Results({ q, task }) {
  const results = useLoad(() => get("/v1/search", { q, task, limit: 15 }), [q, task]);
  return html`
    <${Loaded} from=${results} waiting="Searching…">${found}<//>
  `;
}
