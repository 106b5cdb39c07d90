// The small print of a line.

import { h, tenths } from "../dom.js";
import { sureness } from "./feeling.js";
import { isNumbered, isSpoken, state } from "./store.js";

const DOUBTS = { text: "check the words", speaker: "check the speaker", "no speaker": "who says this?" };

export const mark = (line, index) =>
  h("span.mark", null, line.start === null ? `${index + 1}` : tenths(line.start));

export function speakerName(line) {
  if (!isSpoken(line)) return h("b", null, line.kind === "sound" ? "Sound" : "Sign");
  return h("b", null, line.speaker ?? "Unnamed");
}

export function flags(line) {
  const doubt = state.scene.doubts[line.id];
  return [
    state.scene.kind === "comic" && line.panel !== null && h("span", null, `panel ${line.panel + 1}`),
    line.generated
      ? h("span.flag", null, "generated")
      : line.corrected.some((mark) => mark.split(".")[0] !== "labels") &&
        h("span.checked", null, "corrected"),
    line.speaker &&
      line.speaker_confidence !== null &&
      !doubt &&
      !isNumbered(line.speaker) &&
      h("span.flag", { title: "Named by looks or voice. “It’s right” makes it an example." }, "guessed"),
    line.stale?.includes("feeling") && h("span", null, "to be scored again"),
    flagsOfLabels(line),
    doubt && h("span.doubt", null, DOUBTS[doubt]),
  ];
}

export const labelOf = (line, name) => (Object.hasOwn(line.labels ?? {}, name) ? line.labels[name] : null);

/** A user's own labels, or `only` one. A person's mark looks unlike a model's guess. */
export function flagsOfLabels(line, only) {
  const flag = ([name, { value, confidence }]) => {
    const shown = typeof value === "number" ? Math.round(100 * value) / 100 : value;
    const words = h("bdi", null, only ? `${shown}` : `${name}: ${shown}`);
    if (line.corrected.includes(`labels.${name}`))
      return h("span.tag.mine", { title: "Your mark" }, "✓ ", words);
    const isWeak = state.scene.weak_labels.some(([id, one]) => id === line.id && one === name);
    const sure = sureness(confidence, isWeak);
    return h(isWeak ? "span.tag.weak" : "span.tag", { title: "The model’s guess" }, words, ` · ${sure}`);
  };
  return Object.entries(line.labels ?? {})
    .filter(([name]) => !only || name === only)
    .map(flag);
}
