// The playhead: play, pause, seek and loop.

import { $, setIcon } from "./dom.js";
import { follow, isMainPress } from "./drag.js";
import { asClock, clamp, extent, ordered } from "./numbers.js";
import { Playback } from "./player.js";
import { report } from "./problems.js";
import { selectedEvents, state, update, watch } from "./store.js";
import { onViewChange, reveal, timeAt, view, xOf } from "./view.js";

const SHORTEST_LOOP = 0.05; // seconds

let playback = null;
let resting = 0; // the playhead's time while nothing plays

export const position = () => playback?.position ?? resting;

const takeSeconds = () => (state.take ? state.take.length / state.take.rate : 0);
const withinScene = (time) => clamp(time, 0, Math.max(state.scene.duration, takeSeconds()));

function drawPlayhead() {
  $("playhead").style.transform = `translateX(${xOf(position())}px)`;
  $("clock").textContent = asClock(position());
}

function drawLoop() {
  $("loop-range").hidden = !state.loop;
  if (!state.loop) return;
  const [left, right] = [state.loop.start, state.loop.end].map((time) => clamp(xOf(time), -2, view.width + 2));
  Object.assign($("loop-range").style, { left: `${left}px`, width: `${right - left}px` });
}

/** The view turns the page when the playhead runs off it, but not if the user has scrolled away. */
function animate(mine, wasVisible = true) {
  if (playback !== mine) return;
  if (wasVisible) reveal(position());
  drawPlayhead();
  const x = xOf(position());
  requestAnimationFrame(() => animate(mine, x >= 0 && x <= view.width));
}

/** The part of the loop that the take covers, if any. */
function playableLoop() {
  const end = Math.min(state.loop?.end ?? 0, takeSeconds());
  return state.loop && end - state.loop.start >= SHORTEST_LOOP / 2 ? { start: state.loop.start, end } : null;
}

export function play(time = position()) {
  const loop = playableLoop();
  const { start, end } = loop ?? { start: 0, end: takeSeconds() };
  const mine = new Playback(() => state.take, { from: start <= time && time < end ? time : start, until: end, loop });
  playback = mine;
  update({ playing: true });
  animate(mine);
  mine.ended
    .catch((error) => playback === mine && report(error, "render"))
    .then((reachedEnd) => {
      if (playback !== mine) return;
      pause();
      if (reachedEnd) seek(0);
    });
}

export function pause() {
  resting = position();
  playback?.stop();
  playback = null;
  update({ playing: false });
  drawPlayhead();
}

export function seek(time) {
  if (playback && time < takeSeconds()) return play(withinScene(time));
  pause();
  resting = withinScene(time);
  drawPlayhead();
}

function setLoop(loop) {
  update({ loop });
  if (playback) play();
}

/** Loops the selected events, or with none the whole scene. */
export function toggleLoop() {
  setLoop(state.loop ? null : state.selection.size ? extent(selectedEvents()) : { start: 0, end: state.scene.duration });
}

function seekOrLoop(press) {
  if (!isMainPress(press)) return;
  const [before, origin] = [state.loop, withinScene(timeAt(press.clientX))];
  follow(press, {
    move: (pointer) => update({ loop: ordered(origin, withinScene(timeAt(pointer.clientX))) }),
    drop: () => setLoop(state.loop.end - state.loop.start >= SHORTEST_LOOP ? state.loop : before),
    cancel: () => update({ loop: before }),
    click() {
      if (before && (origin < before.start || origin > before.end)) update({ loop: null });
      seek(origin);
    },
  });
}

for (const canvas of document.querySelectorAll(".seekable")) canvas.addEventListener("pointerdown", seekOrLoop);
onViewChange(drawPlayhead);
onViewChange(drawLoop);
watch(["loop"], drawLoop);
watch(["scene"], () => ($("clock-total").textContent = ` / ${asClock(state.scene.duration)}`));
watch(["playing"], () => {
  setIcon($("play"), state.playing ? "pause" : "play");
  $("play").ariaLabel = state.playing ? "Pause" : "Play";
});
