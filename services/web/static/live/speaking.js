import { useEffect, useState } from "preact/hooks";
import { html } from "../base/html.js";

// Other voices send the words to the browser's maker.
const localVoice = () =>
  window.speechSynthesis?.getVoices().find(({ localService, lang }) => localService && lang.startsWith("en"));

/** Says each new step and warning aloud, for someone whose eyes are on the work. */
export function Speaking({ step, warning }) {
  const [on, setOn] = useState(false);
  const voice = localVoice();
  const say = (text) =>
    void (on && text && speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice })));
  useEffect(() => say(step), [step, on]);
  useEffect(() => say(warning?.reason), [warning]);
  return (
    voice &&
    html`
      <label class="check">
        <input type="checkbox" checked=${on} onChange=${() => setOn(!on)} />
        Speak
      </label>
    `
  );
}
