// A run from its start to its report.

import { useEffect, useRef, useState } from "preact/hooks";
import { request, send, v1 } from "../base/api.js";
import { useAction } from "../base/loading.js";
import { play } from "../parts/player.js";
import { feed } from "./feed.js";

/** A phone that sleeps stops its camera. The lock is lost whenever the page is hidden. */
function stayAwake(signal) {
  async function lock() {
    const held = await navigator.wakeLock?.request().catch(() => null);
    if (signal.aborted) held?.release();
    signal.addEventListener("abort", () => held?.release());
  }
  document.addEventListener("visibilitychange", lock, { signal });
  lock();
}

/** Shows `source` in the element `preview` and follows it. `onEnd` gets the report's id, or else an error. */
export function useFollowing(source, task, preview, onEnd) {
  const [run, setRun] = useState();
  const [update, setUpdate] = useState();
  const [warnings, setWarnings] = useState([]);
  const [trouble, setTrouble] = useState();
  const following = useRef(new AbortController()).current;
  const { signal } = following;

  const finish = useAction(async () => {
    following.abort();
    if (run && update) return onEnd({ report: (await send("POST", v1`/runs/${run.id}/finish`)).id });
    if (run) await request("DELETE", v1`/runs/${run.id}`);
    onEnd({});
  });

  function onUpdate(latest) {
    setUpdate(latest);
    if (latest.mistakes.length) setWarnings((earlier) => [...latest.mistakes, ...earlier]);
  }

  async function follow(element) {
    await new Promise((resolve, reject) => {
      element.addEventListener("loadedmetadata", () => element.videoWidth && resolve(), { signal });
      const onError = (error) => (reject(error), setTrouble(error.message));
      Promise.resolve(source.show(element, signal, onError)).catch(reject);
    });
    if (!source.recorded) play(element);
    const started = await send("POST", "/v1/runs", { task: task || null });
    if (signal.aborted || !started.image_size) {
      await request("DELETE", v1`/runs/${started.id}`);
      throw new Error("This library holds precomputed features, which pictures can't be compared with.");
    }
    setRun(started);
    // Closing the tab ends the run too, and keeps its report.
    addEventListener(
      "pagehide",
      () => fetch(v1`/runs/${started.id}/finish`, { method: "POST", keepalive: true }),
      { signal },
    );
    stayAwake(signal);
    play(element);
    await feed(started, element, { recorded: source.recorded, signal, onUpdate, onTrouble: setTrouble });
  }

  useEffect(() => {
    follow(preview.current).catch((error) => signal.aborted || onEnd({ error }));
    return () => following.abort();
  }, []);
  return { run, update, warnings, trouble, finish };
}
