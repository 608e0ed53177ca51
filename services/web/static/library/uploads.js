// Uploads go one at a time, and go on while another page is shown.

import { refusal, UNREACHABLE } from "../base/api.js";

/** Those that the server has not yet accepted: { folder, files, task, progress, error }. */
export const uploads = new Set();
/** The ids of the jobs that they became. */
export const ownJobs = new Set();

let queue = Promise.resolve();
const announce = () => dispatchEvent(new Event("upload"));

// XMLHttpRequest, since fetch tells nothing of an upload's progress.
function transfer(upload) {
  const form = new FormData();
  for (const file of upload.files) form.append("file", file, file.name);
  if (upload.task) form.append("task", upload.task);
  const request = (upload.request = Object.assign(new XMLHttpRequest(), { responseType: "json" }));
  request.upload.onprogress = ({ loaded, total }) => {
    upload.progress = loaded / total;
    announce();
  };
  request.open("POST", "/v1/videos");
  request.send(form);
  return new Promise((resolve, reject) => {
    request.onloadend = () => {
      if (request.status === 202) resolve(request.response);
      else reject(request.status ? refusal(request.status, request.response) : new Error(UNREACHABLE));
    };
  });
}

export function enqueue(upload) {
  uploads.add(Object.assign(upload, { progress: 0, error: null }));
  announce();
  queue = queue.then(async () => {
    if (!uploads.has(upload)) return;
    try {
      ownJobs.add((await transfer(upload)).id);
      uploads.delete(upload);
    } catch (error) {
      upload.error = error;
    }
    announce();
  });
}

export function cancel(upload) {
  uploads.delete(upload);
  upload.request?.abort();
  announce();
}

addEventListener(
  "beforeunload",
  (event) => [...uploads].some(({ error }) => !error) && event.preventDefault(),
);
