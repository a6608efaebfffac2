import { $, freshContext, oncePerFrame } from "./dom.js";
import { asClock, inSeconds } from "./numbers.js";
import { state, watch } from "./store.js";
import { asTimecode } from "./timecode.js";
import { onViewChange, view, xOf } from "./view.js";

function labelAt(time) {
  if (state.timecode.shown) return asTimecode(time);
  return state.scene.duration <= 60 ? inSeconds(time) : asClock(time, view.labelStep < 1 ? 2 : 0);
}

const redraw = oncePerFrame(() => {
  const { context, width, height } = freshContext($("ruler"));
  const style = getComputedStyle($("ruler"));
  context.fillStyle = style.color;
  context.font = `11px ${style.fontFamily}`;
  const ticksPerLabel = Math.round(view.labelStep / view.gridStep);
  const firstTick = Math.floor(view.left / view.scale / view.labelStep) * ticksPerLabel;
  for (let tick = firstTick; xOf(tick * view.gridStep) < width; tick++) {
    const time = tick * view.gridStep;
    const x = Math.round(xOf(time));
    const isLabelled = tick % ticksPerLabel === 0;
    context.globalAlpha = 0.45;
    context.fillRect(x, height - (isLabelled ? 18 : 4), 1, height);
    context.globalAlpha = 1;
    if (!isLabelled) continue;
    const label = labelAt(time);
    if (x + 5 + context.measureText(label).width < width) context.fillText(label, x + 5, 17);
  }
});

onViewChange(redraw);
watch(["theme"], redraw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
