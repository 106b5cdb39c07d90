// What the page knows, and who is told when it changes. Values are replaced, never altered.

export const key = location.search.slice(1).replace(/\W.*/, "");
export const base = `books/${key}`;

export const state = {
  book: null,
  status: null, // of the book's jobs
  trouble: null, // why the book cannot be loaded
  index: 0,
  scene: null,
  line: null, // the selected line's id
  panel: null, // or the selected panel's index
  notice: null, // or the key of the warning or unread part that is being checked
  mode: "lines", // or "descriptions", "translation" or "marking"
  codebook: null, // the book's own labels
  label: localStorage.getItem(`label ${key}`), // the one that lines are being marked with
  language: localStorage.getItem(`language ${key}`), // that is translated into
  view: "original",
  asDrawn: [], // the pages whose lettered view leaves mended misreadings as they are drawn
  typeset: {}, // by line, the size, box and rows with which the lettered view was made
  zoomed: false,
  writing: false,
  seats: [], // each name at the place that gives its colour and number key, with gaps
  names: [],
  unsaved: 0,
  saveError: null,
  conflicts: [],
  undoable: false,
  redoable: false,
};

const watchers = [];
let isScheduled = false;

export function update(values) {
  Object.assign(state, values);
  if (isScheduled) return;
  isScheduled = true;
  queueMicrotask(() => {
    isScheduled = false;
    for (const watcher of watchers) watcher();
  });
}

/** Calls `render` whenever one of the values that `pick` returns is another than before. */
export function watch(pick, render) {
  let last;
  watchers.push(() => {
    const now = pick(state);
    if (last && now.every((value, index) => value === last[index])) return;
    last = now;
    render(state);
  });
}

export const afterRender = (act) => queueMicrotask(act);
export const selectedLine = () => state.scene?.lines.find((line) => line.id === state.line);
export const sceneAddress = (index = state.index) => `api/${base}/scenes/${index}`;
export const shownLanguage = () => (state.mode === "translation" ? state.language : null);
export const letteringQuery = () =>
  shownLanguage()
    ? `language=${encodeURIComponent(shownLanguage())}`
    : state.asDrawn.includes(state.scene.id)
      ? "only=reworded"
      : "";
export const languageName = (code) => {
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return code;
  }
};
export const isComic = () => state.scene?.kind === "comic";

export const voiceOf = (name) => (name ? `voice${Math.max(0, state.seats.indexOf(name)) % 8}` : "unnamed");
export const colourOf = (line) => (isSpoken(line) ? voiceOf(line.speaker) : "silent");
export const isNumbered = (name) => /^Speaker \d+$/.test(name);
export const isSpoken = (line) => line.kind === "speech" || line.kind === "narration";

/** The character whom a typed name or alias stands for, in any case, or else the name as it is. */
export function knownName(typed) {
  const folded = (name) =>
    name
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]/gu, "") || name;
  const isMeant = (name) => folded(name) === folded(typed);
  const names = [...state.names, ...(state.scene?.lines.map((line) => line.speaker).filter(Boolean) ?? [])];
  if (names.includes(typed)) return typed;
  return names.find(isMeant) ?? state.book.cast.find(([, one]) => one.aliases.some(isMeant))?.[0] ?? typed;
}

/** `before` is the book whose revision the request named, so that only the differences were sent. */
export function setBook({ differences = {}, ...book }, before) {
  for (const [name, runs] of Object.entries(differences))
    book[name] = runs.flatMap((run) => (Array.isArray(run) ? before[name].slice(...run) : [JSON.parse(run)]));
  const isSame = JSON.stringify(book.seats) === JSON.stringify(state.seats);
  update({ book, status: book, trouble: null });
  if (!isSame) update({ seats: book.seats, names: book.seats.filter(Boolean) });
}
