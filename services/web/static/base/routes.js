// The address after "#" says what is shown, so that every view can be bookmarked.

import { useEffect, useState } from "preact/hooks";
import { withQuery } from "./api.js";

export const to = {
  library: (query) => withQuery("#/", query),
  search: (q, task) => withQuery("#/search", { q, task }),
  video: (id, t) => withQuery(`#/videos/${id}`, { t }),
  document: (id, instruction) => withQuery(`#/documents/${id}`, { instruction }),
  task: (id, step) => withQuery(`#/tasks/${id}`, { step }),
  live: (query) => withQuery("#/live", query),
  report: (id) => `#/runs/${id}`,
};

export const go = (address) => location.assign(address);

function current() {
  const [, path, query] = location.hash.match(/([^?]*)(.*)/);
  const [, page = "", id] = path.split("/");
  return { page, id, query: Object.fromEntries(new URLSearchParams(query)) };
}

export function useRoute() {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = () => setRoute(current());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
