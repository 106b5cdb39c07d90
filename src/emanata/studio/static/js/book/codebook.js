// The book's own labels: loading, defining and training them, and how good each is.

import { call, get } from "../api.js";
import { ask, button, count, h, percent, toast } from "../dom.js";
import { startJob } from "./jobs.js";
import { saveThrough } from "./saving.js";
import { base, key, state, update } from "./store.js";

const KINDS = { classes: "One of several classes", flag: "Yes or no", number: "A number on a scale" };
let ticket = 0;

export function chosenLabel() {
  const labels = state.codebook?.labels ?? [];
  return labels.find((one) => one.definition.name === state.label) ?? labels[0];
}

export function chooseLabel(label) {
  localStorage.setItem(`label ${key}`, label);
  update({ label });
}

export async function loadCodebook() {
  const mine = ++ticket;
  const codebook = await get(`${base}/labels`);
  if (mine === ticket) update({ codebook });
  return codebook;
}

export function trainLabel() {
  if (chosenLabel()) return startJob({ kind: "label", label: chosenLabel().definition.name });
}

/** A new label, or other classes or another scale for a `known` one. */
export async function defineLabel(known) {
  const field = (words, input) => h("label.field", null, words, input);
  const end = (name, value) => h("input", { name, type: "number", step: "any", required: true, value });
  const name = h("input", {
    required: true,
    pattern: ".*\\S.*",
    maxlength: 60,
    dir: "auto",
    autocomplete: "off",
  });
  const kind = h(
    "select",
    { onchange: fit },
    Object.entries(KINDS).map(([value, words]) => h("option", { value }, words)),
  );
  const classes = h("textarea", {
    name: "classes",
    rows: 4,
    dir: "auto",
    placeholder: "for\nagainst\nneither",
  });
  const [low, high] = [end("low", known?.low ?? 1), end("high", known?.high ?? 5)];
  const parts = {
    classes: field("Classes, one on each row", classes),
    number: h("div.fields", null, field("From", low), field("To", high)),
  };
  Object.assign(name, {
    name: "label",
    value: known?.name ?? "",
    placeholder: "such as: stance",
    disabled: !!known,
  });
  Object.assign(kind, { name: "kind", value: known?.kind ?? "classes", disabled: !!known });
  classes.value = known?.classes.join("\n") ?? "";
  const typed = () => [...new Set(classes.value.split("\n").map((row) => row.trim()))].filter(Boolean);
  const isTaken = () =>
    state.codebook.labels.some(
      (one) => one.definition.name.toLowerCase() === name.value.trim().toLowerCase(),
    );

  function fit() {
    for (const [own, part] of Object.entries(parts)) part.hidden = own !== kind.value;
    low.disabled = high.disabled = kind.value !== "number";
    name.setCustomValidity(isTaken() ? "There is a label of that name already." : "");
    classes.setCustomValidity(
      kind.value === "classes" && typed().length < 2 ? "Give two classes or more." : "",
    );
    high.setCustomValidity(
      high.valueAsNumber > low.valueAsNumber ? "" : "The scale must run from low to high.",
    );
  }
  for (const input of [name, classes, low, high]) input.addEventListener("input", fit);
  fit();
  const removal =
    known &&
    button("link.start", "Remove this label and its marks", ({ target }) => {
      target.closest("dialog").close();
      return removeLabel(known.name);
    });
  const content = [field("Name", name), field("Kind", kind), Object.values(parts), removal];
  if (!(await ask(known ? "Edit the label" : "New label", known ? "Save" : "Create", content))) return;
  const values = {
    classes: { classes: typed().map((text) => known?.classes.find((one) => `${one}` === text) ?? text) },
    flag: { classes: known?.classes ?? ["yes", "no"] },
    number: { low: low.valueAsNumber, high: high.valueAsNumber },
  }[kind.value];
  const chosen = known?.name ?? name.value.trim();
  await call(known ? "PUT" : "POST", `${base}/labels`, { name: chosen, kind: kind.value, ...values });
  chooseLabel(chosen);
  await loadCodebook();
  return true;
}

async function removeLabel(name) {
  const { undo } = await saveThrough(`${base}/labels/remove`, { name });
  await loadCodebook();
  toast(undo.length ? "Removed. Undo brings its marks back." : "Removed.");
}

/** What the last training came to, or what it needs first. */
export function standing({ definition, report, can_train, is_outdated }) {
  const { least, model } = state.codebook;
  if (!report) {
    const needs = {
      number: `${least.lines} lines`,
      flag: `${least.of_a_class} lines of each`,
      classes: `${least.of_a_class} lines in each of two classes`,
    }[definition.kind];
    const words = can_train
      ? "Train it to see how good it is. More marks make it better."
      : `Mark at least ${needs}, and then train it.`;
    return h("p.soft", null, words);
  }
  const isNumber = definition.kind === "number";
  const [ours, constant] = [report.figures, report.constant].map((one) =>
    isNumber ? one.mae : one.accuracy,
  );
  const figure = (value) => (isNumber ? `${Number(value.toPrecision(2))}` : `${Math.round(100 * value)}%`);
  const most = isNumber ? Math.max(ours, constant) || 1 : 1;
  const bar = (look, words, value) =>
    h(
      `li.${look}`,
      null,
      h("span", null, words),
      h("i", { style: { "--share": percent(value / most) } }),
      h("b", null, figure(value)),
    );
  const recalls = Object.entries(report.classes).map(
    ([name, one]) =>
      `Of ${count(one.rows, "line")} marked “${name}”, it found ${Math.round(one.recall * one.rows)}.`,
  );
  const details = [
    `It was cross-validated on ${count(report.rows, "marked line")}. The 95% interval is ${report.interval.map(figure).join(" to ")}.`,
    ...recalls,
    ...report.notes,
    "The lines that it offers are the hard ones, so marking them can lower this figure while the guesses improve.",
    `The model is kept in the book’s folder as ${model}.`,
  ];
  return [
    h("h3", null, isNumber ? "Mean error on marks it had not seen" : "Right on marks it had not seen"),
    h(
      "ul.bars",
      null,
      bar("positive", "This model", ours),
      bar("neutral", `Always “${report.constant_value}”`, constant),
    ),
    !report.beats_constant &&
      h("p.caution", null, "It is not clearly better than that yet. Mark more lines."),
    is_outdated && h("p.soft", null, "The marks have changed since it was trained."),
    h(
      "details",
      null,
      h("summary", null, "Details"),
      details.map((words) => h("p", null, words)),
    ),
  ];
}
