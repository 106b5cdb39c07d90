// Starting long work on the open book, and showing how it goes.

import { call, settings } from "../api.js";
import { $, chooseFiles, download, h, toast } from "../dom.js";
import { isActive, jobView } from "../job.js";
import { onDrop, upload, usable } from "../uploads.js";
import { settled } from "./saving.js";
import { base, key, state, update, watch } from "./store.js";

let awaitsExport = false; // only the tab that asked for it downloads it unasked

export async function startJob(task) {
  await settled();
  update({ status: await call("POST", `${base}/jobs`, task) });
  awaitsExport ||= task.kind === "export";
}

/** The book is read as it was the first time. */
export const readAgain = () => startJob({ kind: "read" });

export async function addFiles(dropped) {
  if (!state.book.takes_files) return toast("A command read this book. Drop new books on the shelf.");
  const files = await usable(dropped ?? (await chooseFiles((await settings()).accepted.join(), true)));
  await upload(key, files, ({ label, done, total }) =>
    toast(`${label}: ${Math.round((100 * done) / total)}%`),
  );
  await readAgain();
}

function view(slot) {
  const cancel = async () => update({ status: await call("DELETE", `${base}/jobs/${slot}`) });
  const job = jobView({ cancel, retry: startJob });
  job.element.classList.add("notice");
  $("#notices").append(job.element);
  return job;
}

export function setUpJobs() {
  const [work, exporting] = [view("work"), view("export")];
  const address = `api/${base}/export`;
  let wasActive = false;
  watch(
    (now) => [now.status],
    ({ status }) => {
      work.show(status?.work);
      if (wasActive && status.work?.state === "done") toast("Done.");
      wasActive = isActive(status?.work);
      if (status?.export?.state !== "done") return exporting.show(status?.export);
      exporting.show(
        status.export,
        h("small", null, `It is kept in the book’s folder as ${status.export.file}`),
        h("a", { href: address, download: true }, "Download"),
      );
      if (awaitsExport) download(address);
      awaitsExport = false;
    },
  );
  onDrop((files) => addFiles(files));
}
