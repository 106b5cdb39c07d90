// Sends corrections in order, tries again until they are safe, and undoes them.

import { callSince } from "../api.js";
import { pause, toast } from "../dom.js";
import { goTo, loadScene, takeBook } from "./loading.js";
import { keep, keptConflicts, queue, withChanges } from "./queue.js";
import { base, state, update } from "./store.js";

const stacks = { undo: [], redo: [] };
const typing = new Set();
let sending = null;

/** Changes with the same `group`, one after another, are undone together. */
export function save(changes, { group = null, onto = "undo", isFresh = true } = {}) {
  if (!changes.length) return;
  queue.push({ changes, group, onto, isFresh });
  update({ scene: state.scene && withChanges(state.scene, changes) });
  send();
}

/** Resolves once all that was typed or changed so far is on disk. */
export async function settled() {
  for (const flush of typing) flush();
  await sending;
}

/** For changes that the server works out itself, such as a new name on every page. */
export async function saveThrough(path, body) {
  await settled();
  const reply = await post(path, body, { onto: "undo", isFresh: true });
  await loadScene();
  return reply;
}

export const undo = () => replay("undo", "redo");
export const redo = () => replay("redo", "undo");

async function replay(from, onto) {
  await settled();
  const { changes } = stacks[from].pop() ?? {};
  if (!changes) return toast(`Nothing to ${from}.`);
  const scenes = changes.map((change) => change.scene).filter(Boolean);
  save(changes, { onto, isFresh: false });
  if (changes[0].field === "place") await settled();
  const index = state.book.scenes.findIndex((scene) => scene.id === scenes[0]);
  if (index >= 0 && !scenes.includes(state.scene?.id)) await goTo(index, () => changes[0].id);
  // Marking moves on by itself, so the next key must go to the line whose mark was taken back.
  if (state.mode === "marking" && changes.length === 1 && changes[0].field.startsWith("labels."))
    update({ line: changes[0].id });
}

/** Saves a text field a moment after each key. Returns `sync`, which shows a newer value unless one is being typed. */
export function saveAsTyped(field, commit) {
  let seen, timer;
  function flush() {
    clearTimeout(timer);
    if (!typing.delete(flush)) return;
    const before = seen;
    seen = commit(before, field.value);
  }
  field.addEventListener("input", () => {
    typing.add(flush);
    update({ unsaved: queue.length + 1 });
    clearTimeout(timer);
    timer = setTimeout(flush, 400);
  });
  field.addEventListener("blur", flush);
  return function sync(value, text = value) {
    if (typing.has(flush) || JSON.stringify(value) === JSON.stringify(seen)) return;
    seen = value;
    field.value = text;
  };
}

export function resolve(conflict, keepsMine) {
  update({ conflicts: state.conflicts.filter((other) => other !== conflict) });
  keep(state.conflicts);
  const { changes, change, current } = conflict;
  if (keepsMine) save(changes.map((one) => (isSameField(one, change) ? { ...one, before: current } : one)));
}

export function startSaving() {
  update({ conflicts: keptConflicts });
  if (queue.length) send();
  addEventListener("beforeunload", (event) => {
    settled();
    if (queue.length || state.conflicts.length) event.preventDefault();
  });
  document.addEventListener("visibilitychange", settled);
}

function send() {
  showProgress();
  sending ??= drain().finally(() => (sending = null));
}

async function drain() {
  while (queue.length) {
    const [entry] = queue;
    try {
      await post(`${base}/changes`, { changes: entry.changes }, entry);
    } catch (error) {
      if (error.status >= 500) {
        update({ saveError: error.message });
        await pause(1000);
        continue;
      }
      if (error.status === 409) addConflict({ ...error.details, changes: entry.changes });
      else toast(`Not saved: ${error.message}`);
    }
    queue.shift();
    update({ saveError: null });
    showProgress();
  }
  if (state.book) loadScene();
}

async function post(path, body, { onto, group, isFresh }) {
  const before = state.book;
  const reply = await callSince(before, "POST", path, body);
  const [changes, last] = [reply.undo, stacks[onto].at(-1)];
  if (group && last?.group === group) last.changes = [...changes, ...last.changes];
  else if (changes.length) stacks[onto].push({ changes, group });
  if (isFresh) stacks.redo = [];
  takeBook(reply.book, before);
  showProgress();
  return reply;
}

function addConflict(conflict) {
  const others = state.conflicts.filter((other) => !isSameField(other.change, conflict.change));
  update({ conflicts: [...others, conflict] });
}

function showProgress() {
  update({
    unsaved: queue.length + typing.size,
    undoable: stacks.undo.length > 0,
    redoable: stacks.redo.length > 0,
  });
  keep(state.conflicts);
}

const isSameField = (one, other) =>
  ["field", "scene", "id", "index"].every((part) => (one[part] || "") === (other[part] || ""));
