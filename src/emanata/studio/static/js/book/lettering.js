// Under the lettered view: which lines are redrawn, and what went wrong with any of them.

import { get } from "../api.js";
import { $, count, fill, h } from "../dom.js";
import { base, isComic, letteringQuery, state, update, watch } from "./store.js";

const [bar, choice, notes] = [$("#lettering"), $("#lettering input"), $("#lettering ul")];
const isShown = () => isComic() && state.view === "lettered";
let ticket = 0;

function showChoice() {
  bar.hidden = !isShown();
  if (bar.hidden) return;
  const { lines } = state.scene;
  const corrected = lines.filter((line) => !line.generated && line.corrected.includes("text")).length;
  choice.checked = !state.onlyWritten;
  choice.parentElement.hidden = !corrected;
  choice.nextElementSibling.textContent = `Reletter ${count(corrected, "corrected line")}`;
  $("p", bar).hidden = corrected > 0 || lines.some((line) => line.generated);
}

async function showNotes() {
  const mine = ++ticket;
  fill(notes);
  if (!isShown()) return;
  // The picture fails for the same causes, and says why.
  const found = await get(`${base}/scenes/${state.index}/notes?${letteringQuery()}`).catch(() => []);
  if (mine === ticket) fill(notes, found.map(note));
}

function note({ line, message, lettered }) {
  const number = 1 + state.scene.lines.findIndex(({ id }) => id === line);
  return h("li", null, h("b", null, `Balloon ${number}${lettered ? "" : " was not lettered"}: `), `${message}.`);
}

export function setUpLettering() {
  choice.addEventListener("change", () => {
    update({ onlyWritten: !choice.checked });
    choice.blur(); // or it would swallow the page's keys
  });
  watch((now) => [now.scene, now.view, now.onlyWritten], showChoice);
  watch((now) => [now.scene?.stamps.lettering, now.view, now.onlyWritten], showNotes);
}
