// Everything that a button or a key can do. The list of shortcuts is drawn from this table.

import { $, askFor, download } from "../dom.js";
import { openCast } from "./cast.js";
import { nextDoubt } from "./checking.js";
import { trainLabel } from "./codebook.js";
import { draft, nextUndescribed } from "./descriptions.js";
import { nudge } from "./dragging.js";
import * as edits from "./edits.js";
import { openExport } from "./exporting.js";
import { addFiles, openFiles } from "./files.js";
import { readAgain, startJob, stepBack } from "./jobs.js";
import { goTo, turn } from "./loading.js";
import { editLabel, markByKey, newLabel, nextToMark, toggleMarking, unmark } from "./marking.js";
import { media, playLine, playhead, skip, togglePlay } from "./playback.js";
import { redo, settled, undo } from "./saving.js";
import { openSearch } from "./search.js";
import { focusLine, select } from "./selection.js";
import { boxInSight } from "./sheet.js";
import { afterRender, isComic, letteringQuery, sceneAddress, selectedLine, state, update } from "./store.js";
import { importTable, nextUntranslated } from "./translation.js";
import { closeWriter, openWriter } from "./writer.js";

const VIEWS = ["original", "clean", "lettered"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const after = (list, item) => list[(list.indexOf(item) + 1) % list.length];
const onLine = (act) => (key) => selectedLine() && act(selectedLine(), key);
const onComic = (act) => (key) => isComic() && act(key);
const arrows = (prefix) => Object.keys(ARROWS).map((arrow) => prefix + arrow);
const retimeTo = (end) => onLine((line) => media && edits.retime(line, end, playhead()));
const forward = () => (state.scene.direction === "rtl" ? -1 : 1);

/** `keys` trigger a command; `shown` stands for them in the list, where they are too many. `ofBook` needs no page. */
export const COMMANDS = {
  nextLine: { keys: ["ArrowDown", "j"], help: "Next line", run: () => step(1) },
  previousLine: { keys: ["ArrowUp", "k"], help: "Previous line", run: () => step(-1) },
  next: { keys: ["PageDown"], run: () => turn(1) },
  previous: { keys: ["PageUp"], run: () => turn(-1) },
  turn: {
    keys: ["ArrowLeft", "ArrowRight"],
    help: "Turn the page",
    run: (key) => turn(ARROWS[key][0] * forward()),
  },
  page: { keys: ["g"], help: "Go to a page", run: () => $("#page-number").select() },
  nextDoubt: { keys: ["n"], help: "Next line to check", run: nextDoubt },
  confirm: { keys: ["y"], help: "This line is right", run: onLine(edits.confirm) },
  edit: { keys: ["Enter"], help: "Edit the words, and finish", run: () => focusLine("textarea") },
  speaker: { keys: ["s"], help: "Type the speaker’s name", run: () => focusLine("[name=speaker]") },
  numbered: {
    keys: [..."123456789"],
    shown: "1 … 9",
    help: "Choose the speaker",
    run: onLine((line, key) => state.seats[key - 1] && edits.setSpeaker(line, state.seats[key - 1])),
  },
  kind: {
    keys: ["t"],
    help: "Speech, narration, sound or sign",
    run: onLine((line) => edits.setKind(line, after(edits.KINDS, line.kind))),
  },
  label: { keys: ["f"], help: "Label the feeling", run: () => focusLine("[name=feeling]") },
  earlier: { keys: ["Alt+ArrowUp"], help: "Read this earlier", run: () => edits.reorder(-1) },
  later: { keys: ["Alt+ArrowDown"], help: "Read this later", run: () => edits.reorder(1) },
  addLine: { keys: ["a"], help: "Add a balloon or line", run: addLine },
  split: { keys: ["x"], shown: "X, Ctrl+Enter", help: "Split at the cursor or playhead", run: onLine(split) },
  join: { keys: ["m"], help: "Join the next line to this one", run: onLine(edits.join) },
  remove: { keys: ["Delete", "Backspace"], help: "Delete", run: edits.remove },
  nextPanel: { keys: ["p"], help: "Select the next panel", run: onComic(nextPanel) },
  addPanel: { keys: ["Shift+p"], help: "Add a panel", run: onComic(() => edits.addPanel(boxInSight(0.5))) },
  move: {
    keys: arrows("Shift+"),
    shown: "Shift+arrows",
    help: "Move the box",
    run: onComic((key) => nudge(...ARROWS[key], false)),
  },
  resize: {
    keys: arrows("Alt+Shift+"),
    shown: "Alt+Shift+arrows",
    help: "Resize the box",
    run: onComic((key) => nudge(...ARROWS[key], true)),
  },
  view: {
    keys: ["v"],
    help: "Original, clean or lettered",
    run: () => update({ view: after(VIEWS, state.view) }),
  },
  zoom: { keys: ["z"], help: "Zoom in or out", run: () => update({ zoomed: !state.zoomed }) },
  write: { keys: ["w"], help: "Write a new line for the balloon", run: onComic(openWriter) },
  play: { keys: [" "], shown: "Space", help: "Play or pause", run: togglePlay },
  playLine: { keys: ["r"], help: "Play this line", run: onLine(playLine) },
  startHere: { keys: ["i"], help: "Start the line at the playhead", run: retimeTo("start") },
  endHere: { keys: ["o"], help: "End the line at the playhead", run: retimeTo("end") },
  skip: { keys: ["[", "]"], help: "Three seconds back or on", run: (key) => skip(key === "[" ? -3 : 3) },
  marking: { keys: ["l"], help: "Your own labels", run: toggleMarking },
  markByKey: {
    keys: [..."0123456789"],
    shown: "1 … 9",
    help: "Labels: mark the line and go on",
    run: markByKey,
    mode: "marking",
  },
  unmark: { keys: ["Delete", "Backspace"], help: "Labels: unmark", run: unmark, mode: "marking" },
  nextToMark: { keys: ["n"], help: "Labels: next line to mark", run: nextToMark, mode: "marking" },
  trainLabel: { keys: ["t"], help: "Labels: train", run: trainLabel, mode: "marking" },
  newLabel: { run: newLabel },
  editLabel: { run: editLabel },
  undo: { keys: ["Ctrl+z"], help: "Undo", run: undo, ofBook: true },
  redo: { keys: ["Ctrl+Shift+z", "Ctrl+y"], shown: "Ctrl+Shift+Z", help: "Redo", run: redo },
  search: { keys: ["/"], help: "Search the book", run: openSearch },
  files: { keys: ["b"], help: "Pages and files", run: openFiles, ofBook: true },
  cast: { keys: ["c"], help: "Cast", run: openCast },
  export: { keys: ["e"], help: "Export", run: openExport },
  help: { keys: ["?"], help: "This list", run: () => $("#help").showModal() },
  leave: {
    keys: ["Escape"],
    run: () => (state.writing ? closeWriter() : update({ line: null, panel: null })),
  },
  closeWriter: { run: closeWriter },
  takeBack: { run: onLine(edits.takeBackCandidate) },
  download: { run: () => downloadPage(state.view) },
  downloadLettered: { run: () => downloadPage("lettered") },
  nameRest: { run: () => startJob({ kind: "name" }) },
  findSpeakers: { run: () => startJob({ kind: "name", find_speakers: true }) },
  feel: { run: () => startJob({ kind: "feel" }) },
  addFiles: { run: () => addFiles(), ofBook: true },
  readAgain: { run: () => readAgain(), ofBook: true },
  stepBack: { run: stepBack, ofBook: true },
  readPage: { run: () => readAgain(state.scene) },
  pageEarlier: { run: () => edits.movePage(state.index, state.index - 1) },
  pageLater: { run: () => edits.movePage(state.index, state.index + 1) },
  movePage: { run: movePage },
  removePage: { run: edits.removePage },
  draft: { run: draft },
  nextUndescribed: { run: nextUndescribed },
  nextUntranslated: { run: nextUntranslated },
  importTable: { run: importTable },
};

// While marking, a slip of the finger must not change a line that is not open to be seen.
const WHILE_MARKING = [
  ...[
    "nextLine",
    "previousLine",
    "next",
    "previous",
    "turn",
    "page",
    "view",
    "zoom",
    "play",
    "playLine",
    "skip",
  ],
  ...["marking", "undo", "redo", "search", "files", "cast", "export", "help", "leave"],
];

/** The command that a key stands for in the present mode. */
export function commandFor(chord) {
  const applies = ([name, { mode }]) =>
    state.mode === "marking" ? mode === "marking" || WHILE_MARKING.includes(name) : !mode;
  return Object.entries(COMMANDS).find((entry) => applies(entry) && entry[1].keys?.includes(chord))?.[1];
}

/** Past either end of a scene, the next one begins. */
async function step(by) {
  const { lines } = state.scene;
  const from = lines.indexOf(selectedLine());
  const line = from < 0 ? lines.at(by > 0 ? 0 : -1) : lines[from + by];
  if (line) return select(line.id);
  if (!state.book.scenes[state.index + by]) return;
  await goTo(state.index + by);
  select(state.scene.lines.at(by > 0 ? 0 : -1)?.id ?? null);
}

/** At the cursor if a person has put it among the words, and otherwise at the playhead. */
async function split(line) {
  const { value, selectionStart } = $("#lines .editor textarea");
  const isWithin = value.slice(0, selectionStart).trim() && value.slice(selectionStart).trim();
  await edits.split(
    line,
    isWithin || !media ? { at: [...value.slice(0, selectionStart)].length } : { time: playhead() },
  );
  afterRender(focusLine);
}

async function movePage() {
  const range = { type: "number", min: 1, max: state.book.scenes.length, value: state.index + 1 };
  const number = await askFor(`Move ${state.scene.name}`, "Move", "To number", range);
  if (number) await edits.movePage(state.index, number - 1);
}

function nextPanel() {
  const panel = (state.panel ?? -1) + 1;
  update({ line: null, panel: panel < state.scene.panels.length ? panel : null });
}

function addLine() {
  if (isComic()) edits.addBalloon(boxInSight(0.2));
  else if (!media) edits.addLine({}, state.scene.lines.length);
  else
    edits.addSpeech({ start: playhead(), end: Math.min(playhead() + 2, state.scene.duration ?? Infinity) });
  afterRender(() => focusLine("textarea"));
}

async function downloadPage(view) {
  await settled();
  download(`${sceneAddress()}/${view}.png?${letteringQuery()}`);
}
