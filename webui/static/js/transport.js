// The playhead: play, pause, seek, and the range that repeats.

import { $, setIcon } from "./dom.js";
import { follow, isMainPress } from "./drag.js";
import { clamp, extent, ordered } from "./numbers.js";
import { Playback } from "./player.js";
import { report } from "./problems.js";
import { modelInUse, selectedEvents, state, update, watch } from "./store.js";
import { recover } from "./takes.js";
import { asTime } from "./timecode.js";
import { onViewChange, reveal, timeAt, view, xOf } from "./view.js";

const SHORTEST_RANGE = 0.05; // seconds

const listeners = [];
let playback = null;
let resting = 0; // the playhead's time while nothing plays

export const position = () => playback?.position ?? resting;
export const isMoving = () => Boolean(playback?.isMoving);
/** Seconds from the playhead to the loudspeaker, which are many with Bluetooth. */
export const latency = () => playback?.context.outputLatency ?? 0;
export const onPlayheadMove = (listener) => listeners.push(listener);
export const canPlay = () => Boolean(state.take || state.video || state.guide);

const takeSeconds = () => (state.take ? state.take.length / state.take.rate : 0);
const rateToPlay = () => (state.take ?? modelInUse()).rate;
const withinScene = (time) => clamp(time, 0, Math.max(state.scene.duration, takeSeconds()));

function drawPlayhead() {
  $("playhead").style.transform = `translateX(${xOf(position())}px)`;
  $("clock").textContent = asTime(position());
  for (const listener of listeners) listener();
}

function drawRange() {
  $("loop-range").hidden = !state.range;
  if (!state.range) return;
  const [left, right] = [state.range.start, state.range.end].map((time) => clamp(xOf(time), -2, view.width + 2));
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

/** The take and the guide. A picture or a guide plays to the scene's end, with or without a take. */
function programme() {
  const { take, range, scene, video, guide, guideSound } = state;
  const until = video || guide ? Math.max(scene.duration, takeSeconds()) : takeSeconds();
  const tracks = take ? [{ sound: take }] : [];
  if (guide && guideSound && !guide.muted) tracks.push({ sound: guideSound, offset: guide.offset, gain: 10 ** (guide.gain / 20) });
  const end = Math.min(range?.end ?? 0, until);
  const seamless = take?.made.scene.loop ? { start: 0, end: takeSeconds() } : null;
  const loop = range && end - range.start >= SHORTEST_RANGE / 2 ? { start: range.start, end } : seamless;
  return { tracks, until, loop, ready: take && !take.whole ? take.ready / take.rate : Infinity };
}

export function play(time = position()) {
  const { loop, until } = programme();
  const { start, end } = loop ?? { start: 0, end: until };
  const mine = new Playback(rateToPlay(), start <= time && time < end ? time : start, programme);
  playback = mine;
  update({ playing: true });
  animate(mine);
  mine.ended.then(
    (reachedEnd) => {
      if (playback !== mine) return;
      pause();
      if (reachedEnd) seek(0);
    },
    async (error) => {
      if (playback !== mine) return;
      pause();
      try {
        if (error.status !== 404 || !(await recover())) throw error;
        play();
      } catch (failure) {
        report(failure, "render");
      }
    },
  );
}

export function pause() {
  resting = position();
  playback?.stop();
  playback = null;
  update({ playing: false });
  drawPlayhead();
}

export function seek(time) {
  if (playback && time < programme().until) return play(withinScene(time));
  pause();
  resting = withinScene(time);
  drawPlayhead();
}

function setRange(range) {
  update({ range });
  if (playback) play();
}

/** Loops the selected events, or with none the whole scene. */
export function toggleRange() {
  setRange(state.range ? null : state.selection.size ? extent(selectedEvents()) : { start: 0, end: state.scene.duration });
}

function seekOrMarkRange(press) {
  if (!isMainPress(press)) return;
  const [before, origin] = [state.range, withinScene(timeAt(press.clientX))];
  follow(press, {
    move: (pointer) => update({ selection: new Set(), range: ordered(origin, withinScene(timeAt(pointer.clientX))) }),
    drop: () => setRange(state.range.end - state.range.start >= SHORTEST_RANGE ? state.range : before),
    cancel: () => update({ range: before }),
    click() {
      if (before && (origin < before.start || origin > before.end)) update({ range: null });
      seek(origin);
    },
  });
}

for (const canvas of document.querySelectorAll(".seekable")) canvas.addEventListener("pointerdown", seekOrMarkRange);
onViewChange(drawPlayhead);
onViewChange(drawRange);
watch(["range"], drawRange);
watch(["scene", "timecode"], () => ($("clock-total").textContent = ` / ${asTime(state.scene.duration)}`));
watch(["playing"], () => {
  setIcon($("play"), state.playing ? "pause" : "play");
  $("play").ariaLabel = state.playing ? "Pause" : "Play";
});

// Another take, a remix or a change to the guide is heard at once, from where the playhead is.
let heard;
watch(["take", "guide", "guideSound"], () => {
  const before = heard;
  heard = JSON.stringify([state.take?.key, state.guide, state.guideSound?.key]);
  if (!playback || heard === before) return;
  if (!canPlay()) pause();
  else if (playback.rate === rateToPlay()) playback.refresh();
  else play();
});
