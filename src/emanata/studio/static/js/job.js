// How a job stands, on the shelf and in a book alike.

import { fill, h } from "./dom.js";

const DOING = {
  read: "Reading",
  feel: "Scoring feelings",
  name: "Naming speakers",
  describe: "Drafting descriptions",
  label: "Training the label",
  export: "Exporting",
  copy: "Copying",
};

export const isActive = (job) => ["waiting", "running", "cancelling"].includes(job?.state);

/** `show` changes the element in place, so that its buttons keep the focus and a click while it moves on. */
export function jobView({ cancel, retry }) {
  const element = h("div.job", { hidden: true });
  const [label, bar] = [h("span", { "aria-live": "off" }), h("progress", { "aria-label": "Progress" })];
  let look;
  function show(job, ...extras) {
    const before = look;
    look = isActive(job) ? "active" : JSON.stringify([job, extras.map((extra) => extra.textContent)]);
    element.hidden = !job || (job.state === "done" && !job.messages.length && !extras.length);
    element.dataset.state = job?.state;
    if (element.hidden) return;
    label.textContent = describe(job);
    if (job.total > 1 && job.state === "running") bar.value = job.done / job.total;
    else bar.removeAttribute("value");
    if (look === before) return;
    if (isActive(job)) return fill(element, label, bar, h("button", { onclick: cancel }, "Cancel"));
    const again =
      job.state !== "done" &&
      h("button", { onclick: () => retry(job.task) }, job.state === "failed" ? "Try again" : "Carry on");
    const messages = h(
      "ul",
      null,
      job.messages.map((message) => h("li", null, message)),
    );
    fill(element, label, extras, again, h("button.quiet", { onclick: cancel }, "Dismiss"), messages);
  }
  return { element, show };
}

function describe({ state, task, label, done, total, next, isStale }) {
  const doing = DOING[task.kind];
  if (state === "running") {
    const isCounted = total > 1 && task.kind !== "copy";
    return (
      (label || doing) + (isCounted ? `: ${done} of ${total}` : "…") + (next ? " New files follow." : "")
    );
  }
  return {
    waiting: "Waiting its turn…",
    cancelling: "Stopping…",
    cancelled: `${doing} was cancelled.`,
    failed: `${doing} met a problem.`,
    done:
      task.kind === "export" ? `Your export is ${isStale ? "out of date" : "ready"}.` : `${doing} is done.`,
  }[state];
}
