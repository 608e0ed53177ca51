import { useState } from "preact/hooks";
import { every, get } from "../base/api.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";
import { mayWrite } from "../base/session.js";
import { Heading } from "../parts/heading.js";
import { Loaded } from "../parts/status.js";
import { SearchBox, Suggestions } from "../search/box.js";
import { DropZone } from "./drop-zone.js";
import { Jobs } from "./jobs.js";
import { Documents, Videos } from "./shelves.js";
import { Tasks } from "./tasks.js";
import { Tour } from "./tour.js";

async function contents() {
  const [tasks, videos] = await Promise.all([every("tasks"), get("/v1/videos", { limit: 1 })]);
  return { tasks, empty: !tasks.length && !videos.total };
}

const Empty = () => html`
  <${Heading} title="Your library is empty">
    ${
      mayWrite()
        ? "Add a few videos of one task, and its written instructions if you have them. No labels are needed."
        : "Your key can only read. Someone with the full key can add videos and documents here."
    }
  <//>
  <p class="muted">
    To try it with examples, run${" "}
    <code>stepsight ingest examples/</code>
    ${" "}in a clone of Stepsight${mayWrite() && ", or drop that folder here"}.
  </p>
`;

const Welcome = ({ tasks }) => html`
  <div class="welcome stack">
    <${Heading} title="Every step, from your own videos">
      Stepsight learns how each task is done, finds the moment you describe, and follows along as you work.
    <//>
    <${SearchBox} />
    <${Suggestions} task=${tasks[0]} />
  </div>
`;

export function LibraryPage() {
  const [revision, setRevision] = useState(0);
  const changed = () => setRevision((n) => n + 1);
  const page = ({ tasks, empty }) => html`
    <div class="stack loose">
      <div class=${empty || !mayWrite() ? "stack" : "opening"}>
        ${
          empty
            ? html`
                <div class="stack"><${Empty} /></div>
              `
            : html`
                <${Welcome} tasks=${tasks} />
              `
        }
        ${
          mayWrite() &&
          html`
            <${DropZone} revision=${revision} />
          `
        }
      </div>
      <${Jobs} onChange=${changed} />
      ${
        empty
          ? html`
              <${Tour} />
            `
          : html`
              <${Tasks} tasks=${tasks} revision=${revision} />
              <${Videos} revision=${revision} onChange=${changed} />
              <${Documents} revision=${revision} onChange=${changed} />
            `
      }
    </div>
  `;
  return html`
    <${Loaded} from=${useLoad(contents, [], revision)}>${page}<//>
  `;
}
