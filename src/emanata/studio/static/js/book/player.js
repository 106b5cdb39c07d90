// A recording, with the speaking face marked and the line being said lit.

import { $, $$, fill, h, percent, setStyle } from "../dom.js";
import { addLine } from "./edits.js";
import { sceneAddress, state, voiceOf, watch } from "./store.js";
import { timeline } from "./timeline.js";

const face = h("div.face-box", { hidden: true }, h("b"));
let media = null;
let chart = null;
let stopAt = Infinity;

export function seek(time) {
  stopAt = Infinity;
  if (media) media.currentTime = time;
}

/** Goes to a line's start, unless it is being said already. */
export function cue(line) {
  if (line?.start != null && !isSaidAt(line, media?.currentTime)) seek(line.start);
}

export function playLine(line) {
  seek(line.start ?? 0);
  stopAt = line.end ?? Infinity;
  play();
}

export function togglePlay() {
  stopAt = Infinity;
  if (media?.paused) play();
  else media?.pause();
}

export const skip = (seconds) => seek((media?.currentTime ?? 0) + seconds);

export function addLineAtPlayhead() {
  const { lines, panels } = state.scene;
  if (!media) return addLine({}, lines.length);
  const start = Math.round(100 * media.currentTime) / 100;
  const shot = panels.findLastIndex((panel) => panel.start <= start);
  addLine(
    { start, end: start + 2, panel: shot < 0 ? null : shot },
    1 + lines.findLastIndex((line) => line.start <= start),
  );
}

const play = () => media?.play().catch(() => {}); // a pause straight after is no error
const isSaidAt = (line, time) => line.start !== null && line.start <= time + 0.01 && time < line.end;

function open({ scene }) {
  media?.pause();
  media = chart = null;
  if (scene?.kind !== "recording") return fill($("#player"));
  media = h(scene.size ? "video" : "audio", {
    src: `${sceneAddress()}/recording?${scene.stamps.source}`,
    controls: true,
    playsinline: true,
    preload: "metadata",
    "aria-label": scene.file,
    ontimeupdate: showTime,
    onseeking: showTime,
    onplay: animate,
    onerror: failed,
  });
  chart = timeline();
  const screen = scene.size
    ? h("div.screen", { style: { "--shape": scene.size[0] / scene.size[1] } }, media, face)
    : media;
  fill($("#player"), h(`div.frame.${media.localName}`, null, screen), chart.element);
}

async function failed({ target }) {
  const { error } = await fetch(target.src, { headers: { Range: "bytes=0-0" } })
    .then((response) => response.json())
    .catch(() => ({}));
  if (target === media)
    fill($("#player .frame"), h("p.absent", null, error ?? "This browser cannot play the recording."));
}

function animate() {
  showTime();
  if (media && !media.paused) requestAnimationFrame(animate);
}

function showTime() {
  if (!media) return;
  const time = media.currentTime;
  const line = state.scene.lines.findLast((one) => isSaidAt(one, time));
  if (time >= stopAt) togglePlay();
  chart.showTime(time, !media.paused);
  markFace(line, time);
  const row = line && $(`#lines [data-line="${CSS.escape(line.id)}"]`);
  if (row?.classList.contains("now")) return;
  for (const other of $$("#lines .now")) other.classList.remove("now");
  row?.classList.add("now");
  if (!media.paused && !document.activeElement.closest(".editor")) row?.scrollIntoView({ block: "nearest" });
}

function markFace(line, time) {
  const { times, boxes } = line?.face ?? { times: [], boxes: [] };
  const box =
    state.scene.size &&
    boxes[
      Math.max(
        0,
        times.findLastIndex((start) => start <= time),
      )
    ];
  face.hidden = !box;
  if (!box) return;
  const [[x0, y0, x1, y1], [width, height]] = [box, state.scene.size];
  setStyle(face, {
    left: percent(x0 / width),
    top: percent(y0 / height),
    width: percent((x1 - x0) / width),
    height: percent((y1 - y0) / height),
  });
  face.className = `face-box ${voiceOf(line.speaker)}`;
  face.firstChild.textContent = line.speaker ?? "Speaking";
}

export function setUpPlayer() {
  watch((now) => [now.scene?.id, now.scene?.stamps.source], open);
  watch(
    (now) => [now.scene, now.line, now.names],
    () => {
      chart?.show();
      showTime();
    },
  );
}
