import { clock, hues, stretch } from "../base/format.js";
import { html } from "../base/html.js";

/** Steps that overlap go in lanes, one below the other. */
function lanes(steps) {
  const ends = [];
  return steps.map(({ start, end }) => {
    const free = ends.findIndex((until) => until <= start + 0.05);
    const lane = free < 0 ? ends.length : free;
    ends[lane] = end;
    return lane;
  });
}

export const share = (seconds, duration) => `${(100 * Math.min(seconds, duration)) / (duration || 1)}%`;

/** `steps` have step, start and end, in order of time. `kept` are the stretches that will be played. */
export function Timeline({ steps, duration, time, kept = [], onSeek }) {
  const [hue, lane] = [hues(steps.map(({ step }) => step)), lanes(steps)];
  const place = ({ start, end }) => ({ left: share(start, duration), width: share(end - start, duration) });
  const block = (segment, n) => html`
    <${onSeek ? "button" : "span"}
      class="block"
      role=${onSeek ? null : "img"}
      style=${{ ...place(segment), "--hue": hue.get(segment.step), "--lane": lane[n] }}
      title="${segment.step}, ${stretch(segment)}"
      aria-label="${n + 1} ${segment.step}, ${stretch(segment)}"
      onClick=${() => onSeek?.(segment.start)}
    >
      <b>${n + 1}</b>
      <span>${segment.step}</span>
    <//>
  `;
  return html`
    <div role="group" aria-label="Timeline">
      <div class="timeline" style=${{ "--lanes": Math.max(0, ...lane) + 1 }}>
        ${steps.map(block)}
        ${kept.map(
          (cut) => html`
            <i class="kept" style=${place(cut)} />
          `,
        )}
        ${
          time != null &&
          html`
            <i class="playhead" style=${{ left: share(time, duration) }} />
          `
        }
      </div>
      <p class="spread muted small">
        <span>0:00</span>
        <span>${clock(duration)}</span>
      </p>
    </div>
  `;
}

export const isOn = ({ start, end }, time) => start <= time + 0.01 && time + 0.01 < end;

export function StepList({ steps, time, onSeek }) {
  const hue = hues(steps.map(({ step }) => step));
  const line = (segment, n) => html`
    <li>
      <${onSeek ? "button" : "div"}
        class="line"
        aria-current=${isOn(segment, time)}
        onClick=${() => onSeek?.(segment.start)}
      >
        <b class="number" style=${{ "--hue": hue.get(segment.step) }}>${n + 1}</b>
        <span class="grow">${segment.step}</span>
        <span class="time">${stretch(segment)}</span>
      <//>
    </li>
  `;
  return html`
    <ol aria-label="Steps">
      ${steps.map(line)}
    </ol>
  `;
}
