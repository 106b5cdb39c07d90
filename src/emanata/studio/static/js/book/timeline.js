// The waveform, a lane for each speaker, and lanes for feeling and sentiment. The selected line's ends can be dragged.

import { fill, h, percent, setStyle, tenths, withIcon } from "../dom.js";
import { retime } from "./edits.js";
import { howSure, isWeak } from "./feeling.js";
import { seek } from "./playback.js";
import { select, showNotice } from "./selection.js";
import { sceneAddress, selectedLine, state, voiceOf } from "./store.js";
import { waveform } from "./waveform.js";

const PIXELS_A_SECOND = { least: 2, usual: 40, most: 320 };
const SHORTEST_LINE = 0.1;

export function timeline() {
  const { duration: length, lines: first, stamps } = state.scene;
  const duration = Math.max(0.1, length, ...first.map((line) => line.end ?? 0));
  const [names, lanes, playhead, canvas] = [h("div.names"), h("div"), h("i.playhead"), h("canvas")];
  const handles = { start: handle("start"), end: handle("end") };
  const span = h("div.span", null, handles.start, handles.end);
  const track = h("div.track", { onclick }, h("div.lane.wave", null, canvas, span), lanes, playhead);
  const about = { tabindex: 0, role: "group", "aria-label": "Sound, speakers and feelings over time" };
  const scroller = h("div.scroller", { ...about, onscroll: draw }, track);
  const now = h("b");
  const zoomButton = (symbol, words, factor) =>
    withIcon(h("button.bare", { onclick: () => zoom(factor) }, words), symbol);
  const corner = h(
    "div.lane.wave",
    null,
    now,
    h("div", null, zoomButton("minus", "Zoom out", 0.5), zoomButton("plus", "Zoom in", 2)),
  );
  const address = sceneAddress();
  const drawWave = waveform(canvas, (number) => `${address}/waveform/${number}?${stamps.source}`, duration);
  let [wanted, time] = [PIXELS_A_SECOND.usual, 0];

  const scale = () => Math.max(wanted, scroller.clientWidth / duration);
  const timeAt = (x) => (x - track.getBoundingClientRect().x) / scale();
  const extent = ({ start, end }) => ({
    left: percent(start / duration),
    width: percent(((end ?? duration) - start) / duration),
  });

  function draw() {
    setStyle(track, { width: `${Math.floor(duration * scale())}px` });
    setStyle(canvas, { width: `${scroller.clientWidth}px` });
    drawWave(scroller.scrollLeft / scale(), scale());
  }

  function zoom(factor) {
    wanted = Math.max(PIXELS_A_SECOND.least, Math.min(scale() * factor, PIXELS_A_SECOND.most));
    draw();
    scroller.scrollLeft = time * scale() - scroller.clientWidth / 2;
  }

  function onclick({ target, clientX }) {
    if (target.closest(".handle")) return;
    seek(timeAt(clientX));
    if (target.dataset.line) select(target.dataset.line);
    if (target.dataset.notice) showNotice(target.dataset.notice);
  }

  /** A time for one end of the selected line, in tenths, that stays clear of its other end. */
  function allowed(end, seconds) {
    const line = selectedLine();
    const [least, most] =
      end === "start" ? [0, line.end - SHORTEST_LINE] : [line.start + SHORTEST_LINE, duration];
    return Number(Math.max(least, Math.min(Math.round(10 * seconds) / 10, most)).toFixed(3));
  }

  function handle(end) {
    let dragged = null;
    const element = h(`i.handle.${end}`, {
      role: "slider",
      tabindex: 0,
      "aria-label": `The line’s ${end}`,
      "aria-valuemin": 0,
      "aria-valuemax": duration,
      onpointerdown: ({ pointerId }) => element.setPointerCapture(pointerId),
      onpointermove: ({ pointerId, clientX }) => {
        if (!element.hasPointerCapture(pointerId)) return;
        showSpan({ ...selectedLine(), [end]: (dragged = allowed(end, timeAt(clientX))) });
      },
      onlostpointercapture: () => {
        if (dragged !== null) retime(selectedLine(), end, dragged);
        dragged = null;
      },
      onkeydown: (event) => {
        const [line, step] = [selectedLine(), { ArrowLeft: -0.1, ArrowRight: 0.1 }[event.key]];
        if (!step) return;
        event.preventDefault();
        retime(line, end, allowed(end, line[end] + step), `${end} ${state.scene.id} ${line.id}`);
      },
    });
    return element;
  }

  function showSpan(line) {
    span.hidden = line?.start == null || line.end == null;
    if (span.hidden) return;
    span.className = `span ${voiceOf(line.speaker)}`;
    setStyle(span, extent(line));
    for (const [end, element] of Object.entries(handles))
      Object.assign(element, { ariaValueNow: line[end], ariaValueText: tenths(line[end]) });
  }

  function block(line, look, style) {
    return h(`i.${look}${line.id === state.line ? ".selected" : ""}`, {
      "data-line": line.id,
      title: line.feeling
        ? `${line.text} (${[line.feeling.top, howSure(line)].filter(Boolean).join(", ")})`
        : line.text,
      style: { ...extent(line), ...style },
    });
  }

  function sentimentBlock(line) {
    const reach = line.feeling.sentiment / 6;
    return block(line, reach > 0 ? "positive" : "negative", {
      top: percent(0.5 - Math.max(0, reach)),
      height: percent(Math.abs(reach)),
    });
  }

  function show() {
    const lines = state.scene.lines.filter((line) => line.start !== null);
    const felt = lines.filter((line) => line.feeling);
    const rows = [...Map.groupBy(lines, (line) => line.speaker)].map(([name, said]) => [
      `speaker.${voiceOf(name)}`,
      name ?? "Unnamed",
      said.map((line) => block(line, "said")),
    ]);
    const unread = state.scene.unread.map((part, index) =>
      h("i.unread", {
        "data-notice": `unread ${index}`,
        title: "Speech that got no words",
        style: extent(part),
      }),
    );
    if (unread.length) rows.push(["feelings", "no words", unread]);
    if (felt.length)
      rows.push(
        [
          "feelings",
          "feeling",
          felt.map((line) => block(line, line.feeling.top + (isWeak(line) ? ".weak" : ""))),
        ],
        ["sentiment", "sentiment", felt.map(sentimentBlock)],
      );
    fill(
      names,
      corner,
      rows.map(([look, name]) => h(`div.lane.${look}`, null, name)),
    );
    fill(
      lanes,
      rows.map(([look, , blocks]) => h(`div.lane.${look}`, null, blocks)),
    );
    showSpan(selectedLine());
  }

  /** The timeline scrolls only when the playhead moves, so that a person can look elsewhere. */
  function showTime(seconds) {
    const offset = seconds * scale() - scroller.scrollLeft;
    if (seconds !== time && (offset < 0 || offset > scroller.clientWidth - 20))
      scroller.scrollLeft += offset - 60;
    now.textContent = tenths((time = seconds));
    setStyle(playhead, { left: percent(Math.min(1, time / duration)) });
  }

  new ResizeObserver(() => scroller.isConnected && draw()).observe(scroller);
  return { element: h("div.timeline", null, names, scroller), show, showTime };
}
