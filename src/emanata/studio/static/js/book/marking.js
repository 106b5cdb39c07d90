// Marking lines with one of the book's own labels, a key for each value.

import { $, $$, count, fill, h, sum, toast } from "../dom.js";
import { isActive } from "../job.js";
import { showCount } from "./checking.js";
import { chooseLabel, chosenLabel, defineLabel, loadCodebook, standing } from "./codebook.js";
import { flagsOfLabels, labelOf, mark, speakerName } from "./labels.js";
import { goTo } from "./loading.js";
import { playLine } from "./playback.js";
import { save, settled } from "./saving.js";
import { focusLine, select } from "./selection.js";
import { afterRender, colourOf, isSpoken, selectedLine, state, update, watch } from "./store.js";

const [pane, list, values, exact] = ["", " ol", " .chips", " [name=exact]"].map((part) =>
  $(`#marking${part}`),
);
const KEYS = 9;
const isMarkable = (line) => isSpoken(line) && !line.generated;
let queue = Promise.resolve();

/** A key that is pressed while the page is turning waits for the line that it was meant for. */
const queued = (act) => (given) =>
  (queue = queue.then(() => act(given)).catch((error) => toast(error.message)));

/** Each value with its key. On a scale of single digits, the key is the value. */
function choices({ kind, classes, low, high }) {
  const keyed = (all) => all.map((value, at) => ({ value, key: at < KEYS ? `${at + 1}` : null }));
  if (kind !== "number") return keyed(classes);
  const isWhole = Number.isInteger(low) && Number.isInteger(high) && high - low > 1;
  const isDigits = isWhole && low >= 0 && high <= KEYS;
  const steps = isDigits || (isWhole && high - low < KEYS) ? high - low : 4;
  const all = Array.from({ length: steps + 1 }, (_, at) =>
    Number((low + ((high - low) * at) / steps).toPrecision(6)),
  );
  return isDigits ? all.map((value) => ({ value, key: `${value}` })) : keyed([...new Set(all)]);
}

function setMark(line, value) {
  const { name } = chosenLabel().definition;
  const after = value === null ? null : { value, confidence: null };
  save([{ scene: state.scene.id, id: line.id, field: `labels.${name}`, before: labelOf(line, name), after }]);
}

async function markAndGoOn(value) {
  const [line, { next, is_offered }] = [selectedLine(), chosenLabel()];
  if (!(line && isMarkable(line))) return toast("Choose a spoken line or a caption first.");
  setMark(line, value);
  await (is_offered && next.some(isHere) ? goToNext() : goOn(line));
}

const isHere = ({ scene, line }) => scene === state.index && line === state.line;

async function goOn(line) {
  const { lines } = state.scene;
  const following = lines.slice(lines.findIndex((one) => one.id === line.id) + 1).find(isMarkable);
  if (following) return arrive(following.id);
  for (let index = state.index + 1; index < state.book.scenes.length; index++) {
    await goTo(index);
    const first = state.scene.lines.find(isMarkable);
    if (first) return arrive(first.id);
  }
  afterRender(focusLine);
}

async function goToNext() {
  const before = chosenLabel();
  await settled();
  const { labels } = await loadCodebook();
  const { next, is_offered } = labels.find((one) => one.definition.name === before.definition.name);
  if (before.is_offered && !is_offered)
    return toast("Those were the lines that it asked for. Train it again.");
  // A line that was passed over comes round again after the others.
  const later = before.next.slice(before.next.findIndex(isHere) + 1);
  const place =
    later.find((one) => next.some(({ scene, line }) => scene === one.scene && line === one.line)) ?? next[0];
  if (!place) return toast("Every line is marked.");
  if (place.scene !== state.index) await goTo(place.scene);
  arrive(place.line);
}

/** A voice is part of what is being judged, so a recording's line is played. */
function arrive(id) {
  select(id);
  if (state.scene.kind === "recording" && selectedLine()) playLine(selectedLine());
}

export const nextToMark = queued(() => chosenLabel() && goToNext());

export const markByKey = queued((key) => {
  const choice = chosenLabel() && choices(chosenLabel().definition).find((one) => one.key === key);
  return choice && markAndGoOn(choice.value);
});

export const unmark = queued(() => {
  const [line, label] = [selectedLine(), chosenLabel()];
  if (label && line?.corrected.includes(`labels.${label.definition.name}`)) setMark(line, null);
  afterRender(focusLine);
});

export function toggleMarking() {
  update({ mode: state.mode === "marking" ? "lines" : "marking", writing: false, panel: null });
  afterRender(() => (state.line === null ? $("#modes [aria-pressed=true]").focus() : focusLine()));
}

export async function newLabel() {
  if (await defineLabel()) await (selectedLine() ? focusLine() : nextToMark());
}

export const editLabel = () => defineLabel(chosenLabel().definition);

function showHead({ codebook, status }) {
  const label = chosenLabel();
  $(".absent", pane).hidden = !codebook || !!label;
  for (const part of $$(":scope > :not(.absent)", pane)) part.hidden = !label;
  if (!label) return;
  const names = codebook.labels.map((one) => one.definition.name);
  fill(
    $("#label"),
    names.map((name) => h("option", { value: name }, name)),
  ).value = label.definition.name;
  showCount($("[data-do=nextToMark]"), label.is_offered ? label.next.length : label.unmarked, "mark");
  $("#marked").textContent = `${count(sum(label.counts.map(([, lines]) => lines)), "line")} marked`;
  $("[data-do=trainLabel]").disabled = !label.can_train || isActive(status?.work);
  const wasOpen = $("#standing details")?.open;
  fill($("#standing"), standing(label));
  if (wasOpen) $("#standing details")?.setAttribute("open", "");
}

function showChoices() {
  const [label, line] = [chosenLabel(), selectedLine()];
  if (!label) return;
  const { name, kind, low, high } = label.definition;
  const own = line?.corrected.includes(`labels.${name}`) ? labelOf(line, name)?.value : undefined;
  const chip = ({ value, key }) =>
    h(
      "button.chip",
      {
        "aria-pressed": String(value === own),
        "aria-keyshortcuts": key,
        onclick: () => (value === own ? unmark() : queued(markAndGoOn)(value)),
      },
      key && h("kbd", { "aria-hidden": "true" }, key),
      h("bdi", null, `${value}`),
      kind !== "number" &&
        h("small", { title: "Lines marked so" }, `${new Map(label.counts).get(value) ?? 0}`),
    );
  const focused = [...values.children].indexOf(document.activeElement);
  fill(values, choices(label.definition).map(chip)).children[focused]?.focus();
  Object.assign(exact, { hidden: kind !== "number", min: low, max: high });
}

function showLines({ scene, line: selected }) {
  const label = chosenLabel();
  if (!label) return;
  const hadFocus = list.contains(document.activeElement);
  const row = (line, index) => {
    const isOffered =
      label.is_offered && label.next.some((one) => one.scene === state.index && one.line === line.id);
    const who = [
      speakerName(line),
      flagsOfLabels(line, label.definition.name),
      isOffered && h("span.doubt", null, "worth marking"),
    ];
    const body = h(
      "span.body",
      null,
      h("span.who", null, who),
      h("span.said", { dir: "auto" }, line.text || h("i", null, "no words")),
    );
    const attributes = { "aria-current": line.id === selected && "true", onclick: () => arrive(line.id) };
    return h(
      `li.line.${colourOf(line)}`,
      { "data-line": line.id },
      h("button", attributes, mark(line, index), body),
    );
  };
  fill(list, scene.lines.length ? scene.lines.map(row) : h("li.absent", null, "No lines were found here."));
  if (hadFocus) focusLine();
}

export function setUpMarking() {
  const whileOpen = (pick, render) =>
    watch(
      (now) => [now.mode, ...pick(now)],
      (now) => now.mode === "marking" && now.scene && render(now),
    );
  whileOpen((now) => [now.book?.revision, !now.scene, isActive(now.status?.work)], loadCodebook);
  whileOpen((now) => [now.codebook, now.label, isActive(now.status?.work)], showHead);
  whileOpen((now) => [now.codebook, now.label, now.scene, now.line], showChoices);
  whileOpen((now) => [now.codebook, now.label, now.scene, now.line, now.names], showLines);
  whileOpen(
    (now) => [now.scene?.id, now.line, !now.codebook],
    () => $("[aria-current]", list)?.scrollIntoView({ block: "nearest" }),
  );
  $("#label").addEventListener("change", ({ target }) => chooseLabel(target.value));
  exact.addEventListener("keydown", ({ key }) => {
    if (key !== "Enter" || !exact.value || !exact.reportValidity()) return;
    queued(markAndGoOn)(exact.valueAsNumber);
    exact.value = "";
  });
}
