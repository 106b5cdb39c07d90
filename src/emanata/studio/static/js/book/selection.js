// Selecting a line or a notice, and putting the focus there.

import { $ } from "../dom.js";
import { cue } from "./playback.js";
import { afterRender, selectedLine, state, update } from "./store.js";

export function select(id, field) {
  const mode = ["translation", "marking"].includes(state.mode) ? state.mode : "lines";
  update({ line: id, panel: null, notice: null, mode });
  cue(selectedLine());
  afterRender(() => focusLine(field));
}

/** Moves the focus to the selected line, or to a field of it. */
export function focusLine(field) {
  const element = $(`#${state.mode === "lines" ? "lines" : state.mode} [aria-current]`);
  const target = field ? element && $(field, element) : element;
  target?.focus({ preventScroll: true });
  if (target?.matches("textarea")) target.setSelectionRange(target.value.length, target.value.length);
}

/** A warning, or a part that could not be read, by its `data-notice`. */
export function showNotice(notice) {
  update({ line: null, panel: null, notice, mode: "lines" });
  if (notice.startsWith("unread")) cue(state.scene.unread[notice.split(" ")[1]]);
  afterRender(() => $(`#transcript [data-notice="${notice}"] button`)?.focus());
}
