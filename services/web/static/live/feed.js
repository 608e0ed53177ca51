// Sends what a <video> shows to a run, a frame a second, each after the answer to the last.

import { v1 } from "../base/api.js";

const RECONNECT_MS = 2000;
const WATCH_MS = 100;
// The server closes with this code when the run has ended or is unknown.
const RUN_IS_GONE = 1008;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function picture(element, shortSide, canvas) {
  const scale = Math.min(1, shortSide / Math.min(element.videoWidth, element.videoHeight));
  [canvas.width, canvas.height] = [element.videoWidth * scale, element.videoHeight * scale].map(Math.round);
  const context = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
  context.drawImage(element, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/jpeg", 0.9);
}

/** The socket's next event: it opens, has a message, or closes. */
const next = (socket) =>
  new Promise((resolve) => (socket.onopen = socket.onmessage = socket.onclose = resolve));

/** Goes on until `signal` aborts, also after a broken connection. Fails once the run is gone. */
export async function feed(run, element, { recorded, signal, onUpdate, onTrouble }) {
  const canvas = document.createElement("canvas");
  const began = performance.now();
  const now = () => (recorded ? element.currentTime : (performance.now() - began) / 1000);
  let due = 0;

  async function exchange(socket) {
    const time = Math.floor(now());
    due = time + 1;
    socket.send(JSON.stringify({ time, image: picture(element, run.image_size, canvas) }));
    // A recording waits for a slow server, so that none of its seconds is missed.
    const patience = (1000 * (due - now())) / element.defaultPlaybackRate;
    const hold = recorded && setTimeout(() => (element.playbackRate = 0), patience);
    const { data } = await next(socket);
    clearTimeout(hold);
    if (recorded) element.playbackRate = element.defaultPlaybackRate;
    if (!data || signal.aborted) return;
    const answer = JSON.parse(data);
    onTrouble(answer.detail);
    if (!answer.detail) onUpdate(answer);
  }

  while (!signal.aborted) {
    const socket = new WebSocket(location.origin.replace("http", "ws") + v1`/runs/${run.id}/stream`);
    const closed = new Promise((resolve) => socket.addEventListener("close", resolve));
    await next(socket);
    while (socket.readyState === WebSocket.OPEN && !signal.aborted) {
      if (element.readyState >= element.HAVE_CURRENT_DATA && now() >= due) await exchange(socket);
      else await pause(recorded ? WATCH_MS : Math.max(WATCH_MS, 1000 * (due - now())));
    }
    socket.close();
    if (signal.aborted) return;
    if ((await closed).code === RUN_IS_GONE)
      throw new Error("The server has ended this run. Its report is among those below.");
    onTrouble("The connection to the server is lost. Trying again…");
    await pause(RECONNECT_MS);
  }
}
