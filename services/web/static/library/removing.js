import { send, v1 } from "../base/api.js";
import { html } from "../base/html.js";
import { mayWrite } from "../base/session.js";
import { openForm } from "../parts/dialog.js";
import { IconButton } from "../parts/icon.js";

const FILES = "An uploaded file is deleted for good. A file that was ingested from disk stays where it is.";
const EFFECTS = { videos: FILES, documents: FILES, runs: "It is deleted for good." };

export function RemoveButton({ kind, entry, onRemoved }) {
  const ask = () =>
    openForm({
      title: `Remove ${entry.name}?`,
      body: html`
        <p>${EFFECTS[kind]}</p>
      `,
      verb: "Remove",
      danger: true,
      act: () => send("DELETE", v1`/${kind}/${entry.id}`).then(onRemoved),
    });
  return (
    mayWrite() &&
    html`
      <${IconButton} icon="trash-2" label="Remove ${entry.name}" onClick=${ask} />
    `
  );
}
