// Files from a drop or a chooser, to a book's folder.

import { UNREACHABLE, named, settings } from "./api.js";
import { sum } from "./dom.js";

export const suffixOf = (name) => name.match(/\.[^.]*$/)?.[0].toLowerCase() ?? "";

/** Calls `take` with the files dropped anywhere on the page, and the name of their folder if they had one. */
export function onDrop(take) {
  const light = (on) => document.body.classList.toggle("dropping", on);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    light(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || light(false));
  addEventListener("drop", async (event) => {
    const { files, items } = event.dataTransfer;
    if (!files.length) return;
    event.preventDefault();
    light(false);
    const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    if (!entries.some((entry) => entry.isDirectory)) take([...files]);
    else if (entries.length === 1) take(await filesIn(await entriesOf(entries[0])), entries[0].name);
    else take(await filesIn(entries));
  });
}

/** A file in a chapter's folder takes the chapter into its name, so that pages keep their order. */
async function filesIn(entries, prefix = "") {
  const files = [];
  for (const entry of entries.filter(({ name }) => !name.startsWith("."))) {
    if (entry.isDirectory) files.push(...(await filesIn(await entriesOf(entry), `${prefix}${entry.name}-`)));
    else files.push(new File([await new Promise((...ends) => entry.file(...ends))], prefix + entry.name));
  }
  return files;
}

async function entriesOf(folder) {
  const [reader, entries] = [folder.createReader(), []];
  for (;;) {
    const batch = await new Promise((...ends) => reader.readEntries(...ends));
    if (!batch.length) return entries;
    entries.push(...batch);
  }
}

/** The files that can be read. Throws if there are none, or they pass a limit. */
export async function usable(files) {
  const { accepted, limits } = await settings();
  const kept = files.filter((file) => accepted.includes(suffixOf(file.name)) && file.size);
  const large = kept.find((file) => file.size > limits.bytes);
  if (large) throw new Error(`${large.name} is larger than the limit of ${limits.bytes / 2 ** 30} GB.`);
  if (kept.length > limits.files) throw new Error(`A book takes up to ${limits.files} files.`);
  if (!kept.length) throw new Error("That is empty, or not a picture, archive, PDF or recording.");
  return kept.sort((one, other) => one.name.localeCompare(other.name, "en", { numeric: true }));
}

/** Reports `{label, done, total}` as it goes, in bytes. */
export async function upload(key, files, report, signal) {
  const total = sum(files.map((file) => file.size));
  const stay = (event) => event.preventDefault();
  let sent = 0;
  addEventListener("beforeunload", stay);
  try {
    for (const file of files) {
      signal?.throwIfAborted();
      const progress = (bytes) => report({ label: `Copying ${file.name}`, done: sent + bytes, total });
      await send(named(`api/books/${key}/files`, file.name), file, progress, signal);
      sent += file.size;
    }
  } finally {
    removeEventListener("beforeunload", stay);
  }
}

// fetch cannot tell how much of a body has gone.
function send(address, file, progress, signal) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.upload.onprogress = (event) => progress(event.loaded);
    request.onloadend = () =>
      request.status === 201 ? resolve() : reject(new Error(request.response?.error ?? UNREACHABLE));
    signal?.addEventListener("abort", () => request.abort());
    request.open("PUT", address);
    request.send(file);
  });
}
