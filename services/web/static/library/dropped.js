// Turns what was dropped or picked into uploads, one for each folder.

import { get } from "../base/api.js";

const hidden = (path) => path.split("/").some((name) => /^(\.|__MACOSX|@eaDir)/.test(name));

async function filesIn(entry) {
  const path = entry.fullPath.slice(1);
  if (hidden(path)) return [];
  if (entry.isFile) return [{ path, file: await new Promise((...answers) => entry.file(...answers)) }];
  const [reader, found] = [entry.createReader(), []];
  // A reader gives a hundred entries at a time.
  for (;;) {
    const entries = await new Promise((...answers) => reader.readEntries(...answers));
    if (!entries.length) return found;
    for (const child of entries) found.push(...(await filesIn(child)));
  }
}

export const picked = (files) =>
  [...files]
    .map((file) => ({ path: file.webkitRelativePath || file.name, file }))
    .filter(({ path }) => !hidden(path));

export async function dropped({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  return entries.length ? (await Promise.all(entries.map(filesIn))).flat() : picked(files);
}

const taskOf = async (path) => (path.trim() ? (await get("/v1/folder-task", { path })).task : null);

/** Without `task`, folders name the tasks; an outermost one does so only if none inside it does. */
export async function uploadsOf(found, task) {
  const folders = Map.groupBy(found, ({ path }) => path.split("/").slice(0, -1).join("/"));
  const uploads = [];
  for (const folder of [...folders.keys()].sort()) {
    const [root, ...inner] = folder.split("/");
    const files = folders.get(folder).map(({ file }) => file);
    uploads.push({ folder, root, files, task: task || (await taskOf(inner.join("/"))) });
  }
  for (const [root, inside] of Map.groupBy(uploads, ({ root }) => root)) {
    if (inside.some(({ task }) => task)) continue;
    const named = await taskOf(root);
    for (const upload of inside) upload.task = named;
  }
  return uploads;
}
