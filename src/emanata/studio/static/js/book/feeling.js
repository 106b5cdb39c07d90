// A line's feeling: what it is, what text, voice and face gave to it, and a person's own label.

import { button, fill, h, percent, withIcon } from "../dom.js";
import { removeLabels, setLabel } from "./edits.js";
import { selectedLine, state } from "./store.js";

export const EMOTIONS = ["happy", "sad", "angry", "surprise", "disgust", "fear"];

const rounded = (share) => `${Math.round(100 * share)}%`;
const signed = (value) => `${value <= -0.05 ? "−" : "+"}${Math.abs(value).toFixed(1)}`;
const shares = ({ contributions }) => Object.entries(contributions ?? {});

export const sureness = (confidence, isWeak) => `${isWeak ? "weak guess, " : ""}${rounded(confidence)} sure`;

/** A person's label has no confidence, whatever the model's had. */
function confidenceOf({ feeling, corrected }) {
  const parts = corrected.filter((mark) => mark.startsWith("feeling."));
  const isMine = corrected.includes("feeling") && (!parts.length || parts.includes("feeling.top"));
  return isMine ? null : (feeling?.confidence ?? null);
}

export const isWeak = (line) => confidenceOf(line) !== null && state.scene.weak.includes(line.id);
export const howSure = (line) =>
  confidenceOf(line) === null ? "" : sureness(confidenceOf(line), isWeak(line));

export function feelingSummary(line) {
  const { feeling } = line;
  if (!feeling) return null;
  return h(
    "span.felt",
    null,
    h(`span.emotion.${feeling.top}${isWeak(line) ? ".weak" : ""}`, null, feeling.top),
    howSure(line) && h("span", null, howSure(line)),
    h("span", { title: "Sentiment, from −3 to +3" }, signed(feeling.sentiment)),
    shares(feeling).length > 1 &&
      shares(feeling).map(([part, share]) => h(`span.part.${part}`, null, `${part} ${rounded(share)}`)),
  );
}

export function feelingEditor() {
  const options = ["neutral", ...EMOTIONS].map((name) => h("option", null, name));
  const top = h(
    "select",
    { name: "feeling", onchange: () => setLabel(selectedLine(), "top", top.value) },
    h("option", { value: "", disabled: true }, "none"),
    options,
  );
  const [reading, evidence, sure] = [h("output"), h("div.evidence"), h("small")];
  const sentiment = h("input", {
    type: "range",
    min: -3,
    max: 3,
    step: 0.1,
    "aria-label": "Sentiment",
    oninput: () => (reading.value = signed(sentiment.valueAsNumber)),
    onchange: () => setLabel(selectedLine(), "sentiment", sentiment.valueAsNumber),
  });
  const agree = withIcon(
    h(
      "button.bare",
      {
        onclick: () =>
          agree.ariaPressed === "true"
            ? removeLabels(selectedLine(), "top")
            : setLabel(selectedLine(), "top", top.value),
      },
      "Agree, and keep this as a label",
    ),
    "check",
  );
  const fields = h(
    "div.fields",
    null,
    h("label.field", null, "Feeling", top),
    agree,
    h("div.field.wide", null, h("span", null, "Sentiment ", reading), sentiment),
  );
  const removal = button("link", "Take my labels off", () =>
    removeLabels(selectedLine(), ...Object.keys(selectedLine().feeling)),
  );
  const element = h("div.feeling", null, fields, sure, removal, evidence);

  function show(line) {
    const { feeling, corrected } = line;
    sure.hidden = !howSure(line);
    sure.textContent = `${feeling?.top}: ${howSure(line)}`;
    removal.hidden = !(feeling && corrected.includes("feeling"));
    agree.disabled = !feeling;
    agree.ariaPressed = String(corrected.includes("feeling.top"));
    top.value = feeling?.top ?? "";
    sentiment.value = feeling?.sentiment ?? 0;
    reading.value = feeling ? signed(feeling.sentiment) : "";
    fill(
      evidence,
      feeling?.used.length && [
        bars("The model’s scores", Object.entries(feeling.emotions)),
        bars("What they rest on", shares(feeling)),
      ],
    );
  }
  return { element, show };
}

function bars(title, entries) {
  const bar = ([name, share]) =>
    h(
      `li.${name}`,
      null,
      h("span", null, name),
      h("i", { style: { "--share": percent(share) } }),
      h("span", null, rounded(share)),
    );
  return (
    entries.length &&
    h(
      "div",
      null,
      h("h3", null, title),
      h(
        "ul",
        null,
        entries
          .toSorted((one, other) => other[1] - one[1])
          .slice(0, 3)
          .map(bar),
      ),
    )
  );
}
