import { useEffect, useRef, useState } from "preact/hooks";
import { get, send, v1 } from "../base/api.js";
import { clock, count } from "../base/format.js";
import { html } from "../base/html.js";
import { useLoad } from "../base/loading.js";
import { go, to } from "../base/routes.js";
import { mayWrite } from "../base/session.js";
import { RemoveButton } from "../library/removing.js";
import { frameUrl } from "../parts/clip.js";
import { openForm } from "../parts/dialog.js";
import { Heading } from "../parts/heading.js";
import { Icon } from "../parts/icon.js";
import { play, Player } from "../parts/player.js";
import { Loaded } from "../parts/status.js";
import { TaskInput } from "../parts/task-fields.js";
import { Timeline } from "../parts/timeline.js";
import { Questions } from "../search/answer.js";
import { Attention } from "./attention.js";
import { Steps } from "./steps.js";
import { Summary, useOnlySteps } from "./summary.js";
import { Transcript } from "./transcript.js";

function Actions({ video, onChange }) {
  const move = () =>
    openForm({
      title: `The task of ${video.name}`,
      body: html`
        <label>
          Task
          <${TaskInput} defaultValue=${video.task ?? ""} required />
        </label>
      `,
      verb: "Save",
      act: ({ task }) => send("PATCH", v1`/videos/${video.id}`, { task }).then(onChange),
    });
  return html`
    ${
      video.url &&
      html`
        <a class="button" href=${to.live({ video: video.id })}>
          <${Icon} name="radio" />
          Follow it live
        </a>
      `
    }
    ${
      mayWrite() &&
      video.content &&
      html`
        <button onClick=${move}>${video.task ? "Change task" : "Give it a task"}</button>
      `
    }
    <${RemoveButton} kind="videos" entry=${video} onRemoved=${() => go(to.library())} />
  `;
}

function Video({ video, start, onChange }) {
  const player = useRef();
  const [time, setTime] = useState(start);
  const onlySteps = useOnlySteps(video, player);
  const steps = video.segments.toSorted((a, b) => a.start - b.start);
  function moveTo(seconds) {
    setTime(seconds);
    if (player.current) player.current.currentTime = seconds;
  }
  function seek(seconds) {
    onlySteps.stop();
    moveTo(seconds);
    if (!player.current) return;
    play(player.current);
    player.current.scrollIntoView({ block: "nearest" });
  }
  // The player starts there by itself; this is for a link to another time of the same video.
  useEffect(() => void (start !== time && moveTo(start)), [start]);
  const watching = { video, time, onSeek: seek };
  return html`
    <div class="stack">
      <${Heading}
        title=${video.title ?? video.name}
        above=${
          video.task
            ? html`
                <a href=${to.task(video.task_id)}>${video.task}</a>
              `
            : "No task"
        }
        actions=${html`
          <${Actions} video=${video} onChange=${onChange} />
        `}
      >
        ${clock(video.duration)} · ${count(steps.length, "step")}
      <//>
      <div class="columns">
        <div class="stack">
          ${
            video.url
              ? html`
                  <${Player}
                    videoId=${video.id}
                    name=${video.name}
                    start=${start}
                    player=${player}
                    poster=${start ? null : frameUrl(video.id, video.duration / 3, 720)}
                    onTimeUpdate=${({ target }) => setTime(target.currentTime)}
                  />
                `
              : html`
                  <p class="notice">
                    <${Icon} name="video-off" />
                    The library has no picture for this video. Add its file to play it.
                  </p>
                `
          }
          ${
            (steps.length > 0 || onlySteps.cuts) &&
            html`
              <${Timeline}
                steps=${steps}
                duration=${video.duration}
                time=${time}
                kept=${onlySteps.cuts}
                onSeek=${seek}
              />
            `
          }
          <${Summary} video=${video} onlySteps=${onlySteps} />
          <${Questions} label="Ask about this video" about=${{ video: video.id }} />
        </div>
        <div class="stack">
          <${Steps} ...${watching} steps=${steps} onChange=${onChange} />
          <${Transcript} ...${watching} />
        </div>
      </div>
      <${Attention} ...${watching} />
    </div>
  `;
}

export function VideoPage({ id, query }) {
  const found = useLoad(() => get(v1`/videos/${id}`), [id]);
  const start = Number.isFinite(Number(query.t)) ? Math.max(0, query.t) : 0;
  return html`
    <${Loaded} from=${found}>
      ${(video) => html`
        <${Video} video=${video} start=${start} onChange=${found.reload} />
      `}
    <//>
  `;
}
