// What a run can watch. A source is { name, recorded, show(element, signal, onError) }.

import { attach } from "../parts/source.js";

const REFUSALS = {
  NotAllowedError: "The browser was not given permission. Allow it, and try again.",
  NotFoundError: "No camera was found.",
  NotReadableError: "The camera can't be opened. Another program may be using it.",
};

export const canFilm = Boolean(navigator.mediaDevices?.getUserMedia);
export const canShare = Boolean(navigator.mediaDevices?.getDisplayMedia);

async function streamed(name, opening) {
  const stream = await opening.catch((error) => {
    throw new Error(REFUSALS[error.name] ?? error.message);
  });
  function show(element, signal) {
    element.srcObject = stream;
    // A track ends when sharing is stopped or the camera is unplugged, which the element doesn't always tell.
    stream
      .getVideoTracks()[0]
      .addEventListener("ended", () => element.dispatchEvent(new Event("ended")), { signal });
    signal.addEventListener("abort", () => stream.getTracks().forEach((track) => track.stop()));
  }
  return { name, recorded: false, show };
}

export const camera = () =>
  streamed("Camera", navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } }));

export const screen = () => streamed("Screen", navigator.mediaDevices.getDisplayMedia({ video: true }));

export function localFile(file) {
  function show(element, signal, onError) {
    const url = URL.createObjectURL(file);
    const fail = () =>
      onError(
        new Error(`This browser can't play ${file.name}. Add it to the library, and follow it from there.`),
      );
    element.addEventListener("error", fail, { signal });
    element.addEventListener("loadedmetadata", () => element.videoWidth || fail(), { signal });
    element.src = url;
    signal.addEventListener("abort", () => setTimeout(() => URL.revokeObjectURL(url), 1000));
  }
  return { name: file.name, recorded: true, show };
}

export const libraryVideo = ({ id, name }) => ({
  name,
  recorded: true,
  show: (element, signal, onError) => attach(element, id, { signal, onError }),
});
