function linkHighlights(scene) {
  scene.addEventListener("pointerover", (event) => {
    const number = event.target.closest("[data-line]")?.dataset.line;
    for (const lit of scene.querySelectorAll(".lit")) lit.classList.remove("lit");
    for (const twin of scene.querySelectorAll(`[data-line="${number}"]`)) twin.classList.add("lit");
  });
}

function markFace(rect, line, time) {
  const [times, boxes] = JSON.parse(line?.dataset.face ?? "[[], []]");
  const [x0, y0, x1, y1] = boxes[Math.max(0, times.findLastIndex((start) => start <= time))] ?? [0, 0, 0, 0];
  for (const [name, value] of Object.entries({ x: x0, y: y0, width: x1 - x0, height: y1 - y0 })) {
    rect.setAttribute(name, value);
  }
}

function linkPlayer(scene, player) {
  const duration = Number(scene.querySelector(".timeline").dataset.duration);
  const lines = [...scene.querySelectorAll(".line[data-start]")];
  const face = scene.querySelector(".face rect");
  const playFrom = (time) => {
    player.currentTime = time;
    player.play().catch(() => {}); // a pause straight after the click is no error
  };
  scene.addEventListener("click", (event) => {
    const start = event.target.closest("[data-start]")?.dataset.start;
    const track = event.target.closest(".track");
    if (track) playFrom((duration * (event.clientX - track.getBoundingClientRect().x)) / track.clientWidth);
    else if (start && getSelection().isCollapsed) playFrom(Number(start));
  });
  player.addEventListener("timeupdate", () => {
    const time = player.currentTime + 0.001;
    const now = lines.findLast((line) => Number(line.dataset.start) <= time && time <= Number(line.dataset.end));
    for (const line of lines) line.classList.toggle("now", line === now);
    scene.querySelector(".playhead").style.left = `${Math.min(100, (100 * time) / duration)}%`;
    if (face) markFace(face, now, time);
  });
}

for (const scene of document.querySelectorAll(".scene")) {
  linkHighlights(scene);
  const player = scene.querySelector("video, audio");
  if (player) linkPlayer(scene, player);
}
