// The take's waveform and spectrogram, on the timeline's axis.

import { $, element, freshContext, oncePerFrame } from "./dom.js";
import { keepsTheRest } from "./generate.js";
import { isStale, state, watch } from "./store.js";
import { Tiles, traceWave } from "./tiles.js";
import { onViewChange, view, xOf } from "./view.js";

const WAVE_SHARE = 0.3; // of the height; the style sheet's .landmarks agrees
const WAVE_COLOUR = "#b9c0ff";
const SCREEN_COLOUR = "#08070f";

const canvas = $("take");
let tiles = null;
let drawn = {}; // { base, tiles }

function drawTile(context, height, { start, end, peaks, image }) {
  const density = context.getTransform().a; // edges on whole device pixels leave no seam between tiles
  const [left, right] = [start, end].map((sample) => Math.round(xOf(sample / state.take.rate) * density) / density);
  const middle = (height * WAVE_SHARE) / 2;
  context.fillStyle = SCREEN_COLOUR;
  context.fillRect(left, 0, right - left, height);
  context.drawImage(image, left, 2 * middle, right - left, height - 2 * middle);
  context.fillStyle = WAVE_COLOUR;
  traceWave(context, peaks, left, right, middle);
}

const redraw = oncePerFrame(() => {
  const { context, width, height } = freshContext(canvas);
  const { take } = state;
  canvas.ariaBusy = "false";
  if (!take) return;
  if (tiles?.key !== take.key) tiles = new Tiles(take.key, redraw, { standIns: take.base && drawn.base === take.base ? drawn.tiles : [] });
  const perPixel = take.rate / view.scale;
  const found = tiles.covering(view.left * perPixel, (view.left + width) * perPixel, perPixel / Math.min(devicePixelRatio, 2), take.ready);
  for (const tile of found.tiles) drawTile(context, height, tile);
  if (found.complete) drawn = { base: take.base, tiles: found.tiles };
  canvas.ariaBusy = String(!found.complete);
});

function landmark([name, height]) {
  const label = element("span", {}, name);
  label.style.bottom = `${100 * height}%`;
  return label;
}

onViewChange(redraw);

watch(["take"], () => {
  canvas.ariaBusy = "true";
  canvas.classList.toggle("drawn", Boolean(state.take));
  $("landmarks").replaceChildren(...Object.entries(state.take?.landmarks ?? {}).map(landmark));
  redraw();
});

watch(["take", "scene", "settings", "llm", "model", "seed", "job", "remixing"], () => {
  const { take, job, remixing } = state;
  const isOutdated = isStale() && !remixing;
  canvas.classList.toggle("outdated", isOutdated);
  $("stale").hidden = !isOutdated || Boolean(job);
  $("stale").lastChild.textContent = isOutdated && keepsTheRest() ? "Generate what changed" : "Generate again";
  $("timeline").dataset.remixing = remixing;
  $("take-hint").hidden = Boolean(take || job);
});
