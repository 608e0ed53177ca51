import { send } from "./api.js";

/** `right` is "write", "read" or null. `keyed` says whether the server has a key at all. */
export const session = { right: null, keyed: false };

export const mayWrite = () => session.right === "write";

/** GET reads the session, POST signs in and DELETE signs out. */
export async function callSession(method, body) {
  return Object.assign(session, await send(method, "/v1/session", body));
}
