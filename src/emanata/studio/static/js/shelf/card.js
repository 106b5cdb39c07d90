import { call, get } from "../api.js";
import { count, fill, h, icon, sum } from "../dom.js";
import { isActive, jobView } from "../job.js";

export function bookCard(key, refresh) {
  const act = (method, path, body) => call(method, `books/${key}${path}`, body).then(refresh);
  const [cover, title, facts, choices] = [h("div.cover"), h("a"), h("p.soft"), h("div.choices")];
  const job = jobView({
    cancel: () => (uploading ? uploading.abort() : act("DELETE", "/jobs/work")),
    retry: (task) => act("POST", "/jobs", task),
  });
  const read = h("button", { onclick: () => act("POST", "/jobs", { kind: "read" }) }, "Read it");
  fill(choices, read, h("button.quiet", { onclick: () => act("DELETE", "") }, "Remove"));
  const element = h(
    "li.card",
    null,
    cover,
    h("div.about", null, h("h3", null, title), facts, job.element, choices),
  );
  let uploading, revision;

  function show(book) {
    title.textContent = book.title;
    element.classList.toggle("unread", !book.revision);
    choices.hidden = Boolean(book.revision || uploading) || isActive(book.work);
    read.hidden = Boolean(book.work);
    if (!uploading) job.show(book.work);
    if (book.revision && book.revision !== revision)
      describe().catch((error) => (facts.textContent = error.message));
    revision = book.revision;
  }

  async function describe() {
    title.href = `book.html?${key}`;
    const { scenes } = await get(`books/${key}`);
    const noun = scenes.every((scene) => scene.kind === "comic")
      ? "page"
      : scenes.every((scene) => scene.kind === "recording")
        ? "recording"
        : "scene";
    const doubts = sum(scenes.map((scene) => scene.doubts));
    const size = `${count(scenes.length, noun)} · ${count(sum(scenes.map((scene) => scene.lines)), "line")}`;
    fill(facts, size, doubts && h("span.doubt", null, `${doubts} to check`));
    const onerror = () => fill(cover, icon(noun === "recording" ? "sound" : "balloon"));
    fill(
      cover,
      h("img", { src: `api/books/${key}/scenes/0/thumbnail?${revision}`, alt: "", loading: "lazy", onerror }),
    );
  }

  function showUpload(progress, stop) {
    uploading = stop;
    choices.hidden = true;
    if (progress) job.show({ state: "running", task: { kind: "copy" }, ...progress });
  }

  return { element, show, showUpload };
}
