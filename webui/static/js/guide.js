// The guide lane: the user's own dialogue or music, heard beside the result and never exported.

import { Problem } from "./api.js";
import { $, freshContext, onChooseFile, onCommit, oncePerFrame, show } from "./dom.js";
import { attempt, report } from "./problems.js";
import { keepFile, soundOf } from "./recordings.js";
import { modelInUse, state, update, watch } from "./store.js";
import { Tiles, traceWave } from "./tiles.js";
import { onViewChange, view, xOf } from "./view.js";

const canvas = $("guide-wave");
const muteButtons = document.querySelectorAll(".guide-mute");
let tiles = null;
let soundFor = null; // the id of the recording that `state.guideSound` is, or is about to be
let hadSound = false;

const change = (fields) => update({ guide: { ...state.guide, ...fields }, problem: null });

export const loadGuide = (file) =>
  attempt("guide", async () => {
    update({ tab: "picture", message: `Reading ${file.name}…` });
    const { id } = await keepFile(file, "guide").finally(() => update({ message: "" }));
    update({ guide: { id, name: file.name, offset: 0, gain: 0, muted: false } });
  });

const redraw = oncePerFrame(() => {
  const { guide, guideSound: sound } = state;
  if (!guide) return;
  const { context, width, height } = freshContext(canvas);
  if (!sound) return;
  if (tiles?.key !== sound.key) tiles = new Tiles(sound.key, redraw, { pictures: false });
  const perPixel = sound.rate / view.scale;
  const first = view.left * perPixel - guide.offset * sound.rate;
  const found = tiles.covering(Math.max(first, 0), first + width * perPixel, perPixel, sound.ready);
  context.fillStyle = getComputedStyle(canvas).color;
  for (const { start, end, peaks } of found.tiles) {
    const [left, right] = [start, end].map((sample) => Math.round(xOf(guide.offset + sample / sound.rate)));
    context.clearRect(left, 0, right - left, height);
    traceWave(context, peaks, left, right, height / 2);
  }
  canvas.ariaBusy = String(!found.complete);
});

async function findSound() {
  const { guide } = state;
  [soundFor, hadSound] = [guide?.id, false];
  update({ guideSound: null });
  if (!guide) return;
  try {
    const guideSound = await soundOf(guide);
    if (soundFor === guide.id) update({ guideSound });
  } catch (error) {
    update({ tab: "picture" });
    report(error, "guide");
  }
}

watch(["guide", "guideSound"], () => {
  const { guide, guideSound } = state;
  const isLost = hadSound && !guideSound;
  hadSound = Boolean(guideSound) && soundFor === guide?.id;
  if (soundFor !== guide?.id || isLost) findSound();
  $("guide-row").hidden = $("guide-controls").hidden = !guide;
  $("guide-help").hidden = Boolean(guide);
  $("timeline").classList.toggle("with-guide", Boolean(guide));
  if (!guide) return;
  $("guide-name").textContent = $("guide-name").title = guide.name;
  for (const button of muteButtons) button.ariaPressed = String(guide.muted);
  canvas.classList.toggle("silenced", guide.muted);
  show($("guide-offset"), guide.offset);
  show($("guide-gain"), guide.gain);
  redraw();
});

watch(["model"], () => state.guideSound && state.guideSound.rate !== modelInUse().rate && findSound());
watch(["theme"], redraw);
onViewChange(redraw);
onChooseFile($("guide-load"), $("guide-file"), loadGuide);
$("guide-remove").addEventListener("click", () => update({ guide: null }));
for (const button of muteButtons) button.addEventListener("click", () => change({ muted: !state.guide.muted }));
onCommit($("guide-offset"), (offset) => change({ offset: Number(offset) }));
onCommit($("guide-gain"), (gain) => {
  if (gain >= -60 && gain <= 12) change({ gain: Number(gain) });
  else report(new Problem("The guide's level goes from −60 to +12 dB."), "guide");
});
