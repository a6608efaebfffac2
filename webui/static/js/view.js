// Zoom and scroll: the one mapping between seconds and pixels.

import { $, setVariables } from "./dom.js";
import { clamp } from "./numbers.js";
import { state, watch } from "./store.js";

const MOST_ZOOM = 2000; // pixels a second
const ROOM_AFTER_END = 1.03;
// Seconds between the ruler's labels, each with the seconds between its ticks, which are the snapping grid.
const STEPS = [
  [0.05, 0.01], [0.1, 0.01], [0.5, 0.1], [1, 0.1], [2, 0.5], [5, 1], [10, 1], [30, 5],
  [60, 10], [120, 30], [300, 60], [600, 60], [1800, 300], [3600, 600],
];
const LABEL_ROOM = 64; // pixels
const TIMECODE_ROOM = 84;

export const scroller = $("scroller");
export const view = { scale: 1, width: 0, left: 0, labelStep: 1, gridStep: 0.1 };

const listeners = [];
let zoom = null; // null while the whole scene is fitted

export const onViewChange = (listener) => listeners.push(listener);

export const xOf = (seconds) => seconds * view.scale - view.left;

export const timeAt = (clientX) => (clientX - $("lanes").getBoundingClientRect().left) / view.scale;

/** The stretch of the screen that shows time, as client coordinates. */
export const visibleBox = () => $("overlay").getBoundingClientRect();

function scrolled() {
  view.left = scroller.scrollLeft;
  for (const listener of listeners) listener();
}

/** The same steps in whole frames. */
function frameSteps(fps) {
  const nominal = Math.round(fps);
  const parts = [1, 2, 5, 6, 10, 12, 15].filter((frames) => nominal % frames === 0).map((frames) => [frames, 1]);
  const tick = [5, 6, 4, 1].find((frames) => nominal % frames === 0);
  const seconds = STEPS.filter(([label]) => label >= 1).map(([label, grid]) => [label * nominal, grid < 1 ? tick : grid * nominal]);
  return [...parts, ...seconds].map((step) => step.map((frames) => frames / fps));
}

function measure() {
  const span = Math.max(state.scene.duration, state.take ? state.take.length / state.take.rate : 0) * ROOM_AFTER_END;
  view.width = Math.max(1, scroller.clientWidth - $("corner").offsetWidth);
  const fitted = (view.width - 1) / span;
  if (zoom <= fitted) zoom = null;
  view.scale = zoom ?? fitted;
  const [steps, room] = state.timecode.shown ? [frameSteps(state.timecode.fps), TIMECODE_ROOM] : [STEPS, LABEL_ROOM];
  [view.labelStep, view.gridStep] = steps.find(([step]) => step * view.scale >= room) ?? steps.at(-1);
  setVariables($("timeline"), {
    scale: view.scale,
    span,
    duration: state.scene.duration,
    grid: `${view.labelStep * view.scale}px`,
    viewport: `${view.width}px`,
    "viewport-height": `${scroller.clientHeight}px`,
  });
  scrolled();
}

/** Zooms about a time, which stays where it is on the screen. */
export function zoomBy(factor, about) {
  const x = clamp(xOf(about), 0, view.width);
  const anchor = (x + view.left) / view.scale;
  zoom = Math.min(view.scale * factor, MOST_ZOOM);
  measure();
  scroller.scrollLeft = anchor * view.scale - x;
  scrolled();
}

export function fit() {
  zoom = null;
  measure();
}

export function reveal(seconds) {
  if (xOf(seconds) < 0 || xOf(seconds) > view.width) scroller.scrollLeft = seconds * view.scale - 20;
}

scroller.addEventListener("scroll", scrolled);
scroller.addEventListener(
  "wheel",
  (wheel) => {
    if (!wheel.ctrlKey && !wheel.metaKey) return; // a pinch on a trackpad also sets ctrlKey
    wheel.preventDefault();
    zoomBy(Math.exp(-clamp(wheel.deltaY, -40, 40) / 100), timeAt(wheel.clientX));
  },
  { passive: false },
);
new ResizeObserver(measure).observe(scroller);
watch(["scene", "take", "timecode"], measure);
