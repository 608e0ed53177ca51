// A stretch of a video: { video_id, video, start, end, url }, with no `url` if the video has no pixels.

import { useRef, useState } from "preact/hooks";
import { v1, withQuery } from "../base/api.js";
import { stretch } from "../base/format.js";
import { html } from "../base/html.js";
import { go, to } from "../base/routes.js";
import { openDialog } from "./dialog.js";
import { Icon } from "./icon.js";
import { Player } from "./player.js";

export function frameUrl(videoId, time, size = 240) {
  return withQuery(v1`/videos/${videoId}/frame`, { time: time.toFixed(1), size });
}

export function Thumbnail({ videoId, time, pixels, size, children }) {
  const [failed, setFailed] = useState();
  const source = pixels && frameUrl(videoId, time, size);
  return html`
    <span class="thumbnail">
      ${
        source && failed !== source
          ? html`
              <img src=${source} alt="" loading="lazy" onError=${() => setFailed(source)} />
            `
          : html`
              <${Icon} name="video-off" />
            `
      }
      ${children}
    </span>
  `;
}

function ClipPlayer({ clip }) {
  const ended = useRef(clip.end <= clip.start);
  // Only once, so that pressing play again goes on with the video.
  function pauseAtEnd({ target }) {
    if (ended.current || target.currentTime < clip.end) return;
    ended.current = true;
    target.pause();
  }
  return html`
    <${Player}
      videoId=${clip.video_id}
      name=${clip.video}
      start=${clip.start}
      autoplay
      onTimeUpdate=${pauseAtEnd}
    />
    <p class="spread">
      <span class="muted">${clip.video} · ${stretch(clip)}</span>
      <a class="button" href=${to.video(clip.video_id, clip.start)}>Open the video</a>
    </p>
  `;
}

export function openClip(clip, title) {
  if (!clip.url) return go(to.video(clip.video_id, clip.start));
  openDialog(
    title ?? clip.video,
    () => html`
      <${ClipPlayer} clip=${clip} />
    `,
    "wide",
  );
}

export function ClipCard({ clip, title, caption, children }) {
  return html`
    <button type="button" class="tile" onClick=${() => openClip(clip, title)}>
      <${Thumbnail} videoId=${clip.video_id} time=${(clip.start + clip.end) / 2} pixels=${clip.url}>
        ${
          clip.url &&
          html`
            <span class="play" role="img" aria-label="Play"><${Icon} name="play" /></span>
          `
        }
        <span class="length">${stretch(clip)}</span>
        ${children}
      <//>
      <span class="name">${caption ?? clip.video}</span>
      ${
        caption &&
        html`
          <span class="muted small">${clip.video}</span>
        `
      }
    </button>
  `;
}
