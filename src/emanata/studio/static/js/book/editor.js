// The selected line's words, speaker, kind, times and feeling.

import { fill, h, withIcon } from "../dom.js";
import { KINDS, change, setKind, setSpeaker } from "./edits.js";
import { feelingEditor } from "./feeling.js";
import { flags, mark, speakerName } from "./labels.js";
import { save, saveAsTyped } from "./saving.js";
import { colourOf, isComic, selectedLine, state, voiceOf } from "./store.js";

export const NUMBERED_NAMES = 9;

const action = (name, look, symbol, words) =>
  withIcon(h(`button.${look}`, { "data-do": name }, words), symbol);

export function lineEditor(scene, id) {
  const [head, chips, feeling] = [h("div.head"), h("span.chips"), feelingEditor()];
  const text = h("textarea", {
    "aria-label": "Words",
    dir: "auto",
    rows: 2,
    lang: state.scene.language,
    placeholder: "What is said",
  });
  const group = `text ${Math.random()}`;
  const syncText = saveAsTyped(text, (before, after) => {
    save([{ scene, id, field: "text", before, after }], { group });
    return after;
  });
  const speaker = h("input", {
    name: "speaker",
    list: "speakers",
    "aria-label": "Speaker’s name",
    autocomplete: "off",
    onchange: name,
  });
  const kind = h(
    "select",
    { "aria-label": "Kind", onchange: () => setKind(selectedLine(), kind.value) },
    KINDS.map((one) => h("option", null, one)),
  );
  const times = state.scene.kind === "recording" ? ["start", "end"].map(timeField) : [];
  const confirm = action("confirm", "confirm", "check", "It’s right");
  const main = isComic()
    ? action("write", "write", "pen", "Write…")
    : times.length && action("playLine", "play", "play", "Play");
  const order = [
    action("earlier", "bare", "up", "Move earlier"),
    action("later", "bare", "down", "Move later"),
    action("remove", "bare", "bin", "Delete"),
  ];
  const element = h(
    "li.line.editor",
    { tabindex: -1, "data-line": id, "aria-current": "true" },
    h("div.fields", null, head, kind),
    text,
    h("div.speakers", { role: "group", "aria-label": "Speaker" }, chips, speaker),
    times.length &&
      h(
        "div.fields",
        null,
        times.map((time) => time.element),
      ),
    feeling.element,
    h("div.fields", null, confirm, main, h("span.gap"), order),
  );

  // This runs on leaving the field too, by when another line or page may be selected.
  function name() {
    const line = state.scene.id === scene && state.scene.lines.find((one) => one.id === id);
    if (line && speaker.value.trim()) setSpeaker(line, speaker.value.trim());
    speaker.value = "";
  }

  function show(line, index) {
    element.className = `line editor ${colourOf(line)}`;
    fill(head, mark(line, index), h("span.who", null, speakerName(line), flags(line)));
    syncText(line.text);
    kind.value = line.kind;
    speaker.placeholder = state.names.length ? "Someone else…" : "Who says it?";
    confirm.classList.toggle("wanted", line.id in state.scene.doubts);
    const focused = [...chips.children].indexOf(document.activeElement);
    fill(chips, speakerChips(line)).children[focused]?.focus();
    for (const time of times) time.show(line);
    feeling.element.hidden = isComic() && !line.feeling;
    feeling.show(line);
  }
  return { scene, line: id, element, show };
}

function speakerChips(line) {
  const names = [...new Set([...state.names.slice(0, NUMBERED_NAMES), line.speaker].filter(Boolean))];
  return names.map((name, index) => {
    const isChosen = name === line.speaker;
    const attributes = {
      "aria-pressed": String(isChosen),
      onclick: () => setSpeaker(selectedLine(), isChosen ? null : name),
    };
    return h(
      `button.chip.${voiceOf(name)}`,
      attributes,
      index < NUMBERED_NAMES && h("kbd", { "aria-hidden": "true" }, `${index + 1}`),
      name,
    );
  });
}

function timeField(end) {
  const onchange = () => input.value && save([change(selectedLine(), end, input.valueAsNumber)]);
  const input = h("input", { type: "number", min: 0, step: "any", name: end, onchange });
  const show = (line) =>
    input === document.activeElement ||
    (input.value = line[end] === null ? "" : Number(line[end].toFixed(2)));
  return { element: h("label.time", null, end === "start" ? "from" : "to", input, "s"), show };
}
