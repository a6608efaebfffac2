// The reference of the selected events, or of the scene: trim, strength, preview and comparison.

import { Problem, get } from "./api.js";
import { setReference } from "./attach.js";
import { $, onCommit, setIcon, show } from "./dom.js";
import { follow, isMainPress } from "./drag.js";
import { clamp, inSeconds } from "./numbers.js";
import { playAlone } from "./player.js";
import { attempt, report } from "./problems.js";
import { soundOf } from "./recordings.js";
import { modelInUse, selectedEvents, state, watch } from "./store.js";

const SHORTEST = 0.1; // seconds of a recording
const COLUMNS = 320;

let preview = null;

const owners = () => (state.selection.size ? selectedEvents() : [state.scene]);

/** The reference that all the owners share, if they do. */
function current() {
  const [first, ...rest] = owners().map((owner) => owner.reference);
  return rest.every((other) => JSON.stringify(other) === JSON.stringify(first)) ? first : null;
}

/** A reference from a project may have no end, which the engine tells from one at the recording's end. */
const bounded = (reference) => ({ ...reference, end: reference.end ?? reference.duration });

const change = (fields) => setReference(state.selection, { ...current(), ...fields });

/** Shows the spectrogram of a stretch, in seconds. `name` tells one sound from another. */
async function showPicture(image, name, findSound, { start, end }) {
  const wanted = `${name} ${start} ${end}`;
  if (image.dataset.wanted === wanted) return;
  image.dataset.wanted = wanted;
  image.removeAttribute("src");
  try {
    const { key, rate, ready } = await findSound();
    const stretch = { start: Math.floor(start * rate), end: Math.min(Math.ceil(end * rate), ready), columns: COLUMNS };
    const { picture } = await get(`sounds/${key}/tile`, stretch);
    if (image.dataset.wanted === wanted) image.src = picture;
  } catch (error) {
    if (image.dataset.wanted === wanted) report(error, "reference");
  }
}

function showKept({ start, end, duration }) {
  Object.assign($("kept").style, { left: `${(100 * start) / duration}%`, width: `${(100 * (end - start)) / duration}%` });
}

const showStrength = () => ($("strength-value").textContent = `${Math.round(100 * $("strength").value)}%`);

function help(reference) {
  if (reference) return "";
  if (!state.selection.size) {
    return "A recording whose character every sound takes on. To restyle one event, select it or drop a file on it.";
  }
  if (owners().some((owner) => owner.reference)) return "These events have different references. A new one replaces them all.";
  const inherited = state.scene.reference ? ` Without one it follows the scene's, ${state.scene.reference.name}.` : "";
  return `A few seconds of a recording, whose character this sound takes on.${inherited}`;
}

/** Where the take in hand has this owner's sound, if it was made with this recording. At another rate, the axes would differ. */
function heardIn(take, reference) {
  if (!take?.whole || take.rate !== modelInUse().rate) return null;
  const [[{ id }], { scene }] = [owners(), take.made];
  const heard = id ? scene.events.find((event) => event.id === id) : { ...scene, start: 0, end: scene.duration };
  return heard?.reference?.id === reference.id ? heard : null;
}

watch(["scene", "selection", "take", "model"], () => {
  const reference = current();
  $("reference-title").textContent = state.selection.size ? "Reference" : "Scene reference";
  $("reference-help").textContent = help(reference);
  $("reference").hidden = !reference;
  if (preview && preview.reference !== reference) preview.playback.stop();
  if (!reference) return;
  $("reference-name").textContent = $("reference-name").title = reference.name;
  show($("reference-start"), reference.start);
  show($("reference-end"), bounded(reference).end);
  show($("strength"), reference.strength);
  showStrength();
  showKept(bounded(reference));
  const [name, findSound] = [`${reference.id} ${modelInUse().rate}`, () => soundOf(reference)];
  showPicture($("reference-picture"), name, findSound, { start: 0, end: reference.duration });
  const { take } = state;
  const heard = heardIn(take, reference);
  $("comparison").hidden = !heard;
  if (!heard) return;
  showPicture($("compare-reference"), name, findSound, bounded(reference));
  showPicture($("compare-result"), take.key, () => take, heard);
});

for (const edge of ["start", "end"]) {
  onCommit($(`reference-${edge}`), (seconds) => {
    const { start, end, duration } = { ...bounded(current()), [edge]: seconds };
    if (seconds !== "" && start >= 0 && end <= duration && end - start >= SHORTEST) change({ start, end });
    else report(new Problem(`Keep at least ${inSeconds(SHORTEST)}, between 0 s and ${inSeconds(duration)}.`), "reference");
  });
}

$("trim").addEventListener("pointerdown", (press) => {
  if (!isMainPress(press)) return;
  const [reference, box] = [bounded(current()), $("trim").getBoundingClientRect()];
  const timeAt = (pointer) => Math.round((100 * reference.duration * (pointer.clientX - box.left)) / box.width) / 100;
  const edge = timeAt(press) < (reference.start + reference.end) / 2 ? "start" : "end";
  const [low, high] = edge === "start" ? [0, reference.end - SHORTEST] : [reference.start + SHORTEST, reference.duration];
  const trimmedAt = (pointer) => ({ [edge]: Number(clamp(timeAt(pointer), low, high).toFixed(3)) });
  follow(press, {
    move: (pointer) => showKept({ ...reference, ...trimmedAt(pointer) }),
    drop: (pointer) => change(trimmedAt(pointer)),
    cancel: () => showKept(reference),
  });
});

$("strength").addEventListener("input", showStrength);
onCommit($("strength"), (strength) => change({ strength: Number(strength) }));
$("reference-remove").addEventListener("click", () => setReference(state.selection, null));

function showPreviewing(isOn) {
  setIcon($("preview"), isOn ? "pause" : "play");
  $("preview").ariaLabel = isOn ? "Stop the reference" : "Play the reference";
}

async function playPreview() {
  const reference = current();
  const sound = await soundOf(reference);
  const playback = playAlone(sound, reference.start, bounded(reference).end);
  preview = { reference, playback };
  showPreviewing(true);
  await playback.ended.finally(() => {
    if (preview?.playback !== playback) return;
    preview = null;
    showPreviewing(false);
  });
}

$("preview").addEventListener("click", () => (preview ? preview.playback.stop() : attempt("reference", playPreview)));
