// Gives a <video> a video of the library: its own file if browsers play that, else a converted stream.

import { get, v1 } from "../base/api.js";

/** Plays from `start` seconds until `signal` aborts. */
export async function attach(element, videoId, { start = 0, signal, onError }) {
  const { file, stream } = await get(v1`/videos/${videoId}/playback`);
  if (signal.aborted) return;
  const fail = () => onError(new Error("The video can't be played. Its file may have moved or be damaged."));
  const from = start ? `#t=${start}` : "";

  async function playStream() {
    const { default: Hls } = await import("hls.js");
    if (signal.aborted) return;
    if (!Hls.isSupported()) {
      element.addEventListener("error", fail, { signal });
      element.src = stream + from;
      return;
    }
    // The server converts whatever is asked for, so little is asked for in advance.
    const buffer = { maxBufferLength: 15, maxMaxBufferLength: 15 };
    const hls = new Hls({ ...buffer, enableWorker: false, startPosition: start });
    hls.on(Hls.Events.ERROR, (_, { fatal }) => fatal && fail());
    hls.loadSource(stream);
    hls.attachMedia(element);
    signal.addEventListener("abort", () => hls.destroy());
  }

  if (!file) return playStream();
  element.addEventListener("error", () => playStream().catch(onError), { signal, once: true });
  element.src = file + from;
}
