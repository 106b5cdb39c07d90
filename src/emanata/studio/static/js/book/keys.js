// From a key or a button to its command.

import { $, $$, fill, h } from "../dom.js";
import { COMMANDS, commandFor } from "./commands.js";
import { focusLine } from "./selection.js";
import { state } from "./store.js";

const SYMBOLS = { ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→" };

const spelt = (chord) =>
  chord.replace(/Arrow\w+/, (arrow) => SYMBOLS[arrow]).replace(/\b[a-z]$/, (letter) => letter.toUpperCase());

function chordOf({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  // Shift and AltGr are part of typing a sign such as "?", or on some keyboards a digit.
  if (/^[^a-z]$/i.test(key) && ctrlKey === altKey && !metaKey) return key;
  const held = [(ctrlKey || metaKey) && "Ctrl", altKey && "Alt", shiftKey && "Shift"].filter(Boolean);
  return [...held, key.length === 1 ? key.toLowerCase() : key].join("+");
}

function onKey(event) {
  const [chord, { target }] = [chordOf(event), event];
  if (!state.scene || event.isComposing || event.defaultPrevented || $("dialog[open], :popover-open")) return;
  if (target.matches("input, textarea, select")) {
    if (chord === "Ctrl+Enter" && target.matches(".editor textarea")) return COMMANDS.split.run();
    if (!target.closest(".editor") || !["Enter", "Escape"].includes(chord))
      return chord === "Escape" && target.blur();
    event.preventDefault();
    return focusLine();
  }
  if (target.matches("video, audio") && /^( |Arrow\w+)$/.test(chord)) return;
  if (target.matches("button, a") && ["Enter", " "].includes(chord)) return;
  const command = commandFor(chord);
  if (!command) return;
  event.preventDefault();
  command.run(event.key);
}

function onClick({ target }) {
  const name = target.closest("[data-do]")?.dataset.do;
  if (!name || !(state.scene || COMMANDS[name].ofBook)) return;
  target.closest("[popover]")?.hidePopover();
  COMMANDS[name].run();
}

export function setUpKeys() {
  addEventListener("keydown", onKey);
  addEventListener("click", onClick);
  const listed = Object.values(COMMANDS).filter(({ help }) => help);
  const keysOf = ({ keys, shown }) => (shown ? [shown] : keys.map(spelt));
  fill(
    $("#help dl"),
    listed.map((command) =>
      h(
        "div",
        null,
        h("dt", null, command.help),
        h(
          "dd",
          null,
          keysOf(command).map((key) => h("kbd", null, key)),
        ),
      ),
    ),
  );
  for (const button of $$("[data-do][title]")) {
    const command = COMMANDS[button.dataset.do];
    if (command.help) button.title += ` (${keysOf(command)[0]})`;
  }
}
