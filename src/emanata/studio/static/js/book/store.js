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
  view: "original",
  onlyWritten: false, // whether the lettered view leaves corrected lines as they are drawn
  zoomed: false,
  writing: false,
  names: [], // in the order met, which fixes each speaker's colour and number key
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
export const letteringQuery = () => (state.onlyWritten ? "only=written" : "");
export const isComic = () => state.scene?.kind === "comic";

export const voiceOf = (name) => (name ? `voice${Math.max(0, state.names.indexOf(name)) % 8}` : "unnamed");
export const colourOf = (line) => (isSpoken(line) ? voiceOf(line.speaker) : "silent");
export const isSpoken = (line) => line.kind === "speech" || line.kind === "narration";

export function setBook(book) {
  const present = [...book.cast, ...book.speakers.toSorted((one, other) => other[1] - one[1])].map(
    ([name]) => name,
  );
  const fresh = [...new Set(present)].filter((name) => !state.names.includes(name));
  // A new name takes the place of one that has gone, so that a renamed character keeps their colour.
  const names = state.names.map((name) => (present.includes(name) ? name : fresh.shift())).filter(Boolean);
  names.push(...fresh);
  const isSame = JSON.stringify(names) === JSON.stringify(state.names);
  update({ book, status: book, trouble: null, names: isSame ? state.names : names });
}
