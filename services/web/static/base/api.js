// Calls to the REST API. Every failure is an Error whose message can be shown.

export const UNREACHABLE = "The server can't be reached. Check that it is running.";

/** A path under /v1, with each value escaped: v1`/videos/${id}`. */
export const v1 = (parts, ...values) => `/v1${String.raw(parts, ...values.map(encodeURIComponent))}`;

/** Leaves out empty values. */
export function withQuery(path, values = {}) {
  const query = String(new URLSearchParams(Object.entries(values).filter(([, v]) => v != null && v !== "")));
  return query ? `${path}?${query}` : path;
}

export function refusal(status, problem) {
  if (status === 401) dispatchEvent(new Event("signedout"));
  return Object.assign(new Error(problem?.detail ?? `The server answered ${status}.`), { status });
}

export async function request(method, path, body, signal) {
  const json = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(path, { method, signal, ...json }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null));
  return response;
}

export const send = async (method, path, body) => (await request(method, path, body)).json();

export const get = (path, query) => send("GET", withQuery(path, query));

/** Every entry of a paged list, such as "tasks". */
export async function every(kind, query) {
  const entries = [];
  for (;;) {
    const page = await get(`/v1/${kind}`, { ...query, limit: 1000, offset: entries.length });
    entries.push(...page[kind]);
    if (!page[kind].length || entries.length >= page.total) return entries;
  }
}
