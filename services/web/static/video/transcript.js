import { useEffect, useMemo, useRef } from "preact/hooks";
import { clock } from "../base/format.js";
import { html } from "../base/html.js";
import { isOn } from "../parts/timeline.js";

export function Transcript({ video: { speech }, time, onSeek }) {
  const list = useRef();
  const spoken = speech.findLastIndex((utterance) => isOn(utterance, time));
  // Scrolls the list alone, and not while someone is reading in it.
  useEffect(() => {
    const line = list.current?.children[spoken];
    if (line && !list.current.matches(":hover"))
      list.current.scrollTop = line.offsetTop - list.current.clientHeight / 3;
  }, [spoken]);
  const line = ({ start, text }, n) => html`
    <li>
      <button class="line" aria-current=${n === spoken} onClick=${() => onSeek(start)}>
        <span class="time">${clock(start)}</span>
        <span class="grow">${text}</span>
      </button>
    </li>
  `;
  // An hour of speech has a thousand lines, and the time changes four times a second.
  const lines = useMemo(() => speech.map(line), [speech, spoken]);
  return html`
    <section class="card stack tight" aria-label="Transcript">
      <h2>Transcript</h2>
      ${
        speech.length
          ? html`
              <ol ref=${list} class="scroll short">
                ${lines}
              </ol>
            `
          : html`
              <p class="muted small">No speech is known.</p>
            `
      }
    </section>
  `;
}
