import { $, $$, setUpPage, sum } from "../dom.js";
import { onDrop, suffixOf } from "../uploads.js";
import { setUpCast } from "./cast.js";
import { showCount } from "./checking.js";
import { setUpDescriptions } from "./descriptions.js";
import { NARRATOR } from "./edits.js";
import { setUpExport } from "./exporting.js";
import { addFiles, setUpFiles } from "./files.js";
import { setUpJobs } from "./jobs.js";
import { setUpKeys } from "./keys.js";
import { setUpLettering } from "./lettering.js";
import { follow, goTo } from "./loading.js";
import { setUpMarking } from "./marking.js";
import { setUpNotices } from "./notices.js";
import { setUpComicPage } from "./page.js";
import { setUpPlayer } from "./player.js";
import { setUpRail } from "./rail.js";
import { startSaving } from "./saving.js";
import { setUpSearch } from "./search.js";
import { isNumbered, state, update, watch } from "./store.js";
import { setUpTranscript } from "./transcript.js";
import { TABLES, importTable, setUpTranslation } from "./translation.js";
import { setUpWriter } from "./writer.js";

const command = (name) => $(`[data-do=${name}]`);

function showBook({ book }) {
  document.title = `${book.title} · Emanata studio`;
  $("#title").textContent = book.title;
  const doubts = book.warnings.length + sum(book.scenes.map((scene) => scene.doubts));
  showCount($("#next-doubt"), doubts, "check");
  command("nameRest").hidden = book.scenes.every((scene) => scene.kind === "text");
  command("findSpeakers").hidden = !book.scenes.some((scene) => scene.kind === "comic");
}

function showPlace({ book, scene, index }) {
  $("#desk").hidden = !scene;
  if (!scene) return;
  $("#desk").dataset.kind = scene.kind;
  $("#modes [data-mode=descriptions]").hidden = !scene.size && !scene.panels.some((one) => one.box);
  Object.assign($("#scene-name"), { textContent: scene.name, title: scene.file });
  $("#page-number").value = index + 1;
  $("#page-count").textContent = `of ${book.scenes.length}`;
  $(".pager").classList.toggle("single", book.scenes.length === 1);
  command("previous").disabled = command("pageEarlier").disabled = index === 0;
  command("next").disabled = command("pageLater").disabled = index === book.scenes.length - 1;
}

function setUpBars() {
  watch(
    (now) => [now.book],
    (now) => now.book && showBook(now),
  );
  watch((now) => [now.scene?.name, now.scene?.id, now.index, now.book?.scenes.length], showPlace);
  watch(
    (now) => [now.scene, now.names],
    ({ scene, names }) => {
      const isUnnamed = (name) => !name || isNumbered(name);
      const lacksName = (line) => line.kind === "speech" && isUnnamed(line.speaker);
      $("#offer").hidden = !scene || scene.kind === "text" || !scene.lines.some(lacksName);
      $("#offer button").disabled = names.every((name) => name === NARRATOR || isUnnamed(name));
    },
  );
  watch(
    (now) => [now.undoable, now.redoable],
    ({ undoable, redoable }) => {
      command("undo").disabled = !undoable;
      command("redo").disabled = !redoable;
    },
  );
  watch(
    (now) => [now.view, now.zoomed],
    ({ view, zoomed }) => {
      for (const button of $$("#views button")) button.ariaPressed = String(button.dataset.view === view);
      command("zoom").ariaPressed = String(zoomed);
    },
  );
  watch(
    (now) => [now.mode],
    ({ mode }) => {
      $("#desk").dataset.mode = mode;
      for (const button of $$("#modes button")) button.ariaPressed = String(button.dataset.mode === mode);
    },
  );
  $("#modes").addEventListener("click", ({ target: { dataset } }) => {
    const view = dataset.mode === "translation" && state.language ? "lettered" : "original";
    if (dataset.mode) update({ mode: dataset.mode, view, writing: false, panel: null });
  });
  $("#views").addEventListener("click", ({ target }) => update({ view: target.dataset.view ?? state.view }));
  $("#page-number").addEventListener("change", ({ target }) => {
    goTo((parseInt(target.value) || state.index + 1) - 1);
    target.value = state.index + 1;
    target.blur();
  });
}

setUpPage();
setUpBars();
setUpKeys();
setUpJobs();
setUpNotices();
setUpComicPage();
setUpLettering();
setUpRail();
setUpWriter();
setUpTranscript();
setUpDescriptions();
setUpTranslation();
setUpMarking();
setUpPlayer();
setUpFiles();
setUpCast();
setUpSearch();
setUpExport();
onDrop((files) =>
  (files.length === 1 && TABLES.includes(suffixOf(files[0].name)) ? importTable : addFiles)(files),
);
startSaving();
follow();
