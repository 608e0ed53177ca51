import { useEffect, useRef, useState } from "preact/hooks";
import { html } from "../base/html.js";
import { attach } from "./source.js";
import { Problem } from "./status.js";

export function Player({ videoId, name, start, player, ...attributes }) {
  const own = useRef();
  const element = player ?? own;
  const [error, onError] = useState();
  useEffect(() => {
    const playing = new AbortController();
    attach(element.current, videoId, { start, signal: playing.signal, onError }).catch(onError);
    return () => playing.abort();
  }, [videoId]);
  return html`
    <video ref=${element} aria-label=${name} controls playsinline preload="metadata" ...${attributes} />
    <${Problem} error=${error} />
  `;
}

/** Browsers refuse to play now and then, as when a pause overtakes the request. The controls remain. */
export const play = (element) => element.play().catch(() => {});
