import { useRef, useState } from "preact/hooks";
import { html } from "../base/html.js";
import { Icon } from "../parts/icon.js";
import { Problem } from "../parts/status.js";
import { TaskInput } from "../parts/task-fields.js";
import { dropped, picked, uploadsOf } from "./dropped.js";
import { enqueue } from "./uploads.js";

export function DropZone({ revision }) {
  const [over, setOver] = useState(false);
  const [error, setError] = useState();
  const [zone, files, folder] = [useRef(), useRef(), useRef()];

  async function add(finding) {
    setOver(false);
    try {
      const found = await finding;
      if (!found.length) throw new Error("There are no files in that.");
      (await uploadsOf(found, zone.current.querySelector("[name=task]").value.trim())).forEach(enqueue);
      setError(null);
    } catch (error) {
      setError(error);
    }
  }
  function choose({ target }) {
    add(picked(target.files));
    target.value = "";
  }
  return html`
    <section
      ref=${zone}
      class="drop-zone ${over ? "over" : ""}"
      aria-label="Add to the library"
      onDragOver=${() => setOver(true)}
      onDragLeave=${() => setOver(false)}
      onDrop=${({ dataTransfer }) => dataTransfer.types.includes("Files") && add(dropped(dataTransfer))}
    >
      <${Icon} name="upload" />
      <h2>Drop videos and documents</h2>
      <p class="muted small">With captions, if any. A folder names its task.</p>
      <${TaskInput} revision=${revision} aria-label="Task of the new files" placeholder="Task (optional)" />
      <div class="row">
        <button class="primary" onClick=${() => files.current.click()}>Choose files</button>
        <button onClick=${() => folder.current.click()}>Choose a folder</button>
      </div>
      <input ref=${files} hidden type="file" multiple aria-label="Files to add" onChange=${choose} />
      <input ref=${folder} hidden type="file" webkitdirectory aria-label="Folder to add" onChange=${choose} />
      <${Problem} error=${error} />
    </section>
  `;
}
