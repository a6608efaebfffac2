// The take's waveform and spectrogram, on the timeline's axis.

import { $, element, freshContext, oncePerFrame } from "./dom.js";
import { recipe, state, watch } from "./store.js";
import { Tiles } from "./tiles.js";
import { onViewChange, view, xOf } from "./view.js";

const WAVE_SHARE = 0.3; // of the height; the style sheet's .landmarks agrees
const WAVE_COLOUR = "#b9c0ff";
const SCREEN_COLOUR = "#08070f";

const canvas = $("take");
let tiles = null;

function drawTile(context, height, { start, end, peaks, image }) {
  const density = context.getTransform().a; // edges on whole device pixels leave no seam between tiles
  const [left, right] = [start, end].map((sample) => Math.round(xOf(sample / state.take.rate) * density) / density);
  const middle = (height * WAVE_SHARE) / 2;
  context.fillStyle = SCREEN_COLOUR;
  context.fillRect(left, 0, right - left, height);
  context.drawImage(image, left, 2 * middle, right - left, height - 2 * middle);

  const xOfColumn = (column) => left + ((right - left) * column) / Math.max(peaks.length - 1, 1);
  const reach = peaks.map((peak) => Math.max(0.4, Math.min(peak, 1) ** 0.7 * (middle - 3))); // lifts quiet sounds into sight
  context.beginPath();
  for (let column = 0; column < peaks.length; column++) context.lineTo(xOfColumn(column), middle - reach[column]);
  for (let column = peaks.length - 1; column >= 0; column--) context.lineTo(xOfColumn(column), middle + reach[column]);
  context.fillStyle = WAVE_COLOUR;
  context.fill();
}

const redraw = oncePerFrame(() => {
  const { context, width, height } = freshContext(canvas);
  const { take } = state;
  canvas.ariaBusy = "false";
  if (!take) return;
  if (tiles?.key !== take.key) tiles = new Tiles(take.key, redraw);
  const perPixel = take.rate / view.scale;
  const found = tiles.covering(view.left * perPixel, (view.left + width) * perPixel, perPixel / Math.min(devicePixelRatio, 2), take.ready);
  for (const tile of found.tiles) drawTile(context, height, tile);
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

watch(["take", "scene", "settings", "llm", "model", "seed", "job"], () => {
  const { take, seed, job } = state;
  const isStale = Boolean(take) && (take.recipe !== recipe() || (seed !== "" && seed !== take.seed));
  canvas.classList.toggle("outdated", isStale);
  $("stale").hidden = !isStale || Boolean(job);
  $("take-hint").hidden = Boolean(take || job);
});
