// A lane for each speaker, and lanes for feeling and sentiment. The transcript says the same in words.

import { clock, fill, h, percent, setStyle } from "../dom.js";
import { seek } from "./player.js";
import { state, voiceOf } from "./store.js";
import { select } from "./transcript.js";

const TICK_STEPS = [1, 2, 5, 10, 15, 30, 60];
const LEAST_PIXELS_A_SECOND = 2;

export function timeline() {
  const [names, lanes, playhead] = [h("div.names"), h("div"), h("i.playhead")];
  const track = h("div.track", { onclick }, lanes, playhead);
  const scroller = h(
    "div.scroller",
    { tabindex: 0, role: "img", "aria-label": "Speakers and feelings over time" },
    track,
  );
  let duration = 1;

  function onclick(event) {
    const { x, width } = track.getBoundingClientRect();
    seek((duration * (event.clientX - x)) / width);
    if (event.target.dataset.line) select(event.target.dataset.line);
  }

  function block(line, look, style) {
    const span = {
      left: percent(line.start / duration),
      width: percent(((line.end ?? duration) - line.start) / duration),
    };
    return h(`i.${look}${line.id === state.line ? ".selected" : ""}`, {
      "data-line": line.id,
      title: line.feeling ? `${line.text} (${line.feeling.top})` : line.text,
      style: { ...span, ...style },
    });
  }

  function sentimentBlock(line) {
    const reach = line.feeling.sentiment / 6;
    return block(line, reach > 0 ? "positive" : "negative", {
      top: percent(0.5 - Math.max(0, reach)),
      height: percent(Math.abs(reach)),
    });
  }

  function axis() {
    const step = TICK_STEPS.find((seconds) => duration / seconds <= 7) ?? TICK_STEPS.at(-1);
    const times = Array.from({ length: Math.ceil((0.96 * duration) / step) }, (_, index) => index * step);
    return times.map((time) => h("span", { style: { left: percent(time / duration) } }, clock(time)));
  }

  function show() {
    const lines = state.scene.lines.filter((line) => line.start !== null);
    const felt = lines.filter((line) => line.feeling);
    duration = Math.max(0.1, state.scene.duration, ...lines.map((line) => line.end ?? line.start));
    const rows = [...Map.groupBy(lines, (line) => line.speaker)].map(([name, said]) => [
      `speaker.${voiceOf(name)}`,
      name ?? "Unnamed",
      said.map((line) => block(line, "said")),
    ]);
    if (felt.length)
      rows.push(
        ["feelings", "feeling", felt.map((line) => block(line, line.feeling.top))],
        ["sentiment", "sentiment", felt.map(sentimentBlock)],
      );
    rows.push(["axis", "", axis()]);
    fill(
      names,
      rows.map(([look, name]) => h(`div.lane.${look}`, null, name)),
    );
    fill(
      lanes,
      rows.map(([look, , blocks]) => h(`div.lane.${look}`, null, blocks)),
    );
    setStyle(track, { "min-width": `${duration * LEAST_PIXELS_A_SECOND}px` });
  }

  function showTime(time, follows) {
    const share = Math.min(1, time / duration);
    const offset = share * track.clientWidth - scroller.scrollLeft;
    setStyle(playhead, { left: percent(share) });
    if (follows && (offset < 0 || offset > scroller.clientWidth)) scroller.scrollLeft += offset - 40;
  }

  return { element: h("div.timeline", null, names, scroller), show, showTime };
}
