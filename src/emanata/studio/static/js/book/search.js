import { get } from "../api.js";
import { $, $$, count, fill, h } from "../dom.js";
import { goTo } from "./loading.js";
import { settled } from "./saving.js";
import { base, voiceOf } from "./store.js";
import { select } from "./transcript.js";

const dialog = $("#search");
const input = $("input", dialog);

export function openSearch() {
  dialog.showModal();
  input.select();
  search();
}

async function search() {
  const query = input.value.trim();
  await settled();
  const { matches, total } = await get(`${base}/search?q=${encodeURIComponent(query.toWellFormed())}`);
  if (query !== input.value.trim()) return;
  $("p", dialog).textContent =
    query && count(total, "line") + (total > matches.length ? `; these are the first ${matches.length}` : "");
  fill(
    $("ol", dialog),
    matches.map((match) => h("li", null, result(match, query))),
  );
}

function result({ scene, line, speaker, text }, query) {
  async function onclick() {
    dialog.close();
    await goTo(scene);
    select(line);
  }
  const at = text.toLowerCase().indexOf(query.toLowerCase());
  const end = at + query.length;
  const words = at < 0 ? text : [text.slice(0, at), h("mark", null, text.slice(at, end)), text.slice(end)];
  return h(
    `button.${voiceOf(speaker)}`,
    { onclick },
    h("small", null, `p. ${scene + 1}`),
    h("span", { dir: "auto" }, speaker && h("b", null, speaker), words),
  );
}

export function setUpSearch() {
  input.addEventListener("input", search);
  dialog.addEventListener("keydown", (event) => {
    const stops = [input, ...$$("ol button", dialog)];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) stops[stops.indexOf(event.target) + step]?.focus();
    else if (event.key === "Enter" && event.target === input) stops[1]?.click();
    else if (event.key === "Escape") dialog.close();
    else return;
    event.preventDefault();
  });
}
