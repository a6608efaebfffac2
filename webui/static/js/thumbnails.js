// A whole sound's waveform, small.

import { get } from "./api.js";

const COLUMNS = 100;
const MOST_KEPT = 100;
const SVG = "http://www.w3.org/2000/svg";

const outlines = new Map(); // promises, by key

async function outlineOf({ key, ready }) {
  const { peaks } = await get(`sounds/${key}/peaks`, { start: 0, end: ready, columns: COLUMNS });
  return peaks.map((peak, column) => `M${column + 0.5} ${-reach(peak)}V${reach(peak)}`).join("");
}

const reach = (peak) => Math.max(0.03, Math.min(peak, 1) ** 0.7).toFixed(2);

export function thumbnail(sound) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS(SVG, tag));
  const attributes = { class: "thumbnail", viewBox: `0 -1 ${COLUMNS} 2`, preserveAspectRatio: "none", "aria-hidden": true };
  for (const [name, value] of Object.entries(attributes)) svg.setAttribute(name, value);
  if (!outlines.has(sound.key)) outlines.set(sound.key, outlineOf(sound).catch(() => "")); // playing it says what is wrong
  outlines.get(sound.key).then((outline) => path.setAttribute("d", outline));
  if (outlines.size > MOST_KEPT) outlines.delete(outlines.keys().next().value);
  svg.append(path);
  return svg;
}
