// Corrections that the server has yet to confirm. They outlast a reload, and show on the page meanwhile.

import { key } from "./store.js";

const kept = JSON.parse(sessionStorage.getItem(`unsaved ${key}`)) ?? {};

export const queue = kept.queue ?? [];
export const keptConflicts = kept.conflicts ?? [];

export function keep(conflicts) {
  sessionStorage.setItem(`unsaved ${key}`, JSON.stringify({ queue, conflicts }));
}

export const withUnsaved = (scene) =>
  withChanges(
    scene,
    queue.flatMap((entry) => entry.changes),
  );

export function withChanges(scene, changes) {
  return changes.filter((change) => change.scene === scene.id).reduce(withChange, scene);
}

function withChange(scene, { field, id, after, index, corrected = true, labels = [] }) {
  // The marks change at once too, as the next label is sent with those before it.
  const marked = (line) => [
    ...line.corrected.filter((mark) => mark.split(".")[0] !== field),
    ...(corrected ? [field, ...labels] : []),
  ];
  if (["panels", "warnings", "unread"].includes(field)) return { ...scene, [field]: after };
  if (field === "panel_words")
    return {
      ...scene,
      panels: scene.panels.map((panel, at) => (at === index ? { ...panel, ...after } : panel)),
    };
  if (field.startsWith("labels."))
    return {
      ...scene,
      lines: scene.lines.map((line) => (line.id === id ? withLabel(line, field, after, corrected) : line)),
    };
  const others = scene.lines.filter((line) => line.id !== id);
  const lines =
    field === "order"
      ? scene.lines.toSorted((one, other) => after.indexOf(one.id) - after.indexOf(other.id))
      : field === "line"
        ? after
          ? others.toSpliced(index, 0, after)
          : others
        : scene.lines.map((line) =>
            line.id === id ? { ...line, [field]: after, corrected: marked(line) } : line,
          );
  return { ...scene, lines };
}

function withLabel(line, field, label, isMark) {
  const entries = Object.entries({ ...line.labels, [field.slice("labels.".length)]: label });
  const corrected = [...line.corrected.filter((mark) => mark !== field), ...(label && isMark ? [field] : [])];
  return { ...line, labels: Object.fromEntries(entries.filter(([, one]) => one)), corrected };
}
