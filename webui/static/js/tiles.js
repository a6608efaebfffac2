// A take's waveform and spectrogram come in tiles, at the detail that the zoom calls for.

import { get } from "./api.js";

const COLUMNS = 512;
const FINEST = 32; // samples in a column
const MOST_KEPT = 64;

/** Fills a tile's waveform, about the line at `middle`. */
export function traceWave(context, peaks, left, right, middle) {
  const xOfColumn = (column) => left + ((right - left) * column) / Math.max(peaks.length - 1, 1);
  const reach = peaks.map((peak) => Math.max(0.4, Math.min(peak, 1) ** 0.7 * (middle - 3))); // lifts quiet sounds into sight
  context.beginPath();
  for (let column = 0; column < peaks.length; column++) context.lineTo(xOfColumn(column), middle - reach[column]);
  for (let column = peaks.length - 1; column >= 0; column--) context.lineTo(xOfColumn(column), middle + reach[column]);
  context.fill();
}

export class Tiles {
  #kept = new Map();
  #loading = false;

  /** `standIns` are another sound's tiles, shown until this one's arrive, so that a remix does not flicker. */
  constructor(key, onLoad, { pictures = true, standIns = [] } = {}) {
    Object.assign(this, { key, onLoad, pictures, standIns });
  }

  /** What there is to draw between two samples, best last. Asks for the first tile that is missing. */
  covering(first, last, samplesPerPixel, ready) {
    const step = Math.max(FINEST, 2 ** Math.round(Math.log2(samplesPerPixel)));
    const size = step * COLUMNS;
    const best = [];
    let complete = true;
    for (let start = Math.floor(first / size) * size; start < Math.min(last, ready); start += size) {
      const [name, end] = [`${step}:${start}`, Math.min(start + size, ready)];
      const tile = this.#kept.get(name);
      if (tile) best.push(tile);
      if (tile?.end === end) continue;
      complete = false;
      this.#load(name, { start, end, columns: Math.ceil((end - start) / step) });
    }
    if (complete) this.standIns = [];
    const standIns = complete ? [] : [...this.standIns, ...this.#kept.values()].filter((tile) => tile.start < last && tile.end > first);
    return { tiles: [...standIns, ...best], complete };
  }

  /** One at a time, so that a fast zoom does not queue up work for views already left. */
  async #load(name, stretch) {
    if (this.#loading) return;
    this.#loading = true;
    try {
      const { peaks, picture } = await get(`sounds/${this.key}/${this.pictures ? "tile" : "peaks"}`, stretch);
      const image = picture && Object.assign(new Image(), { src: picture });
      await image?.decode();
      this.#kept.set(name, { ...stretch, peaks, image });
      if (this.#kept.size > MOST_KEPT) this.#kept.delete(this.#kept.keys().next().value);
      this.onLoad();
    } catch {
      // The next change of view asks again, and playing or downloading says what is wrong.
    } finally {
      this.#loading = false;
    }
  }
}
