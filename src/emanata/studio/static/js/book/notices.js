// Whether corrections are saved, and the choices that a person must make when they cannot be.

import { $, fill, h } from "../dom.js";
import { stepBack } from "./jobs.js";
import { resolve, save } from "./saving.js";
import { watch } from "./store.js";

const notice = (words, ...buttons) => h("div.notice.urgent", null, h("span", null, words), buttons);
const button = (words, onclick) => h("button", { onclick }, words);
const quoted = (value) =>
  h(
    "q",
    null,
    typeof value === "string"
      ? value
      : (value?.facts?.join(" ") ??
          value?.top ??
          value?.value?.toString() ??
          value?.description ??
          JSON.stringify(value)),
  );

function conflictNotice(conflict) {
  const { change, current, gone } = conflict;
  const drop = (words) => button(words, () => resolve(conflict, false));
  if (["line", "order", "panels", "place", "unread", "warnings"].includes(change.field)) {
    return notice(
      `${change.scene || "The book"} was changed elsewhere just then, so your last step was not made. Please make it again.`,
      drop("OK"),
    );
  }
  if (gone)
    return notice(
      [`A line of ${change.scene} was removed elsewhere. You had put `, quoted(change.after)],
      drop("OK"),
    );
  const what =
    { character: change.id, title: "The title", panel_words: `A description in ${change.scene}` }[
      change.field
    ] ?? `The ${change.field.replace("labels.", "label ")} of a line in ${change.scene}`;
  const words = [
    `${what} was changed elsewhere to `,
    quoted(current),
    ". You put ",
    quoted(change.after),
    ".",
  ];
  return notice(
    words,
    button("Keep mine", () => resolve(conflict, true)),
    drop("Keep theirs"),
  );
}

function warningNotice(warning, { warnings, messages }) {
  const after = warnings.filter((other) => other !== warning);
  return h(
    "div.notice",
    null,
    h("span", null, messages[warning]),
    h("button.quiet", { "data-do": "files" }, "Show the files"),
    h("button.quiet", { onclick: () => save([{ field: "warnings", before: warnings, after }]) }, "Dismiss"),
  );
}

export function setUpNotices() {
  const area = $("#notices").appendChild(h("div"));
  watch(
    (now) => [
      now.trouble?.message,
      now.saveError,
      now.conflicts,
      JSON.stringify(now.book?.warnings),
      now.book?.scenes.length,
    ],
    (now) =>
      fill(
        area,
        now.saveError
          ? notice(
              `${now.saveError} Your corrections wait in this tab, and will be saved as soon as they can be.`,
            )
          : now.trouble &&
              notice(
                now.trouble.message,
                now.trouble.details?.broken && button("Go back to the last good version", stepBack),
              ),
        now.conflicts.map(conflictNotice),
        now.book?.warnings.map((warning) => warningNotice(warning, now.book)),
        now.book?.scenes.length === 0 && h("p.absent", null, "This book has no pages yet."),
      ),
  );
  watch(
    (now) => [now.unsaved > 0, now.saveError, now.conflicts.length],
    ({ unsaved, saveError, conflicts }) => {
      const [look, words] =
        saveError || conflicts.length
          ? ["failed", "Not saved"]
          : unsaved
            ? ["saving", "Saving…"]
            : ["saved", "Saved"];
      Object.assign($("#saved"), { className: look, textContent: words });
    },
  );
}
