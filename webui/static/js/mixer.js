// Blend or stems, and what stems allow: each event's gain, pan and fades, and each lane's mute and solo.

import { Problem } from "./api.js";
import { $, onCommit, show } from "./dom.js";
import { editEvents, editScene, toggleLanes } from "./edits.js";
import { generate } from "./generate.js";
import { laneOf } from "./lanes.js";
import { inSeconds } from "./numbers.js";
import { report } from "./problems.js";
import { isMixed, selectedEvents, state, watch } from "./store.js";

const READINGS = {
  gain: (decibels) => `${decibels > 0 ? "+" : decibels < 0 ? "−" : ""}${Math.abs(decibels)} dB`,
  pan: (pan) => (pan ? `${Math.round(100 * Math.abs(pan))}% ${pan < 0 ? "left" : "right"}` : "Centre"),
};

const selectedLanes = () => selectedEvents().map((event) => laneOf(event.text));

export const toggleSelectedLanes = (list) => toggleLanes(list, selectedLanes());

export const selectedLanesAreIn = (list) => state.selection.size > 0 && selectedLanes().every((lane) => state.scene[list].includes(lane));

export function switchToStems() {
  editScene({ mix: "stems" });
  generate();
}

/** The value that the selected events share, if they do. */
function shared(name) {
  const values = new Set(selectedEvents().map((event) => event[name]));
  return values.size === 1 ? [...values][0] : null;
}

function showReading(name, value) {
  $(`${name}-value`).textContent = $(name).ariaValueText = value === null ? "Several" : READINGS[name](value);
}

for (const name of Object.keys(READINGS)) {
  const set = (value) => editEvents(state.selection, () => ({ [name]: value }));
  $(name).addEventListener("input", () => showReading(name, $(name).valueAsNumber));
  $(name).addEventListener("dblclick", () => set(0));
  onCommit($(name), (value) => set(Number(value)));
}

for (const name of ["fade_in", "fade_out"]) {
  onCommit($(name), (seconds) => {
    const longest = Math.min(...selectedEvents().map((event) => event.end - event.start));
    if (seconds >= 0 && seconds <= longest + 1e-6) editEvents(state.selection, () => ({ [name]: Number(seconds) }));
    else report(new Problem(`A fade lasts from 0 s to the event's length, ${inSeconds(longest)}.`), "mix");
  });
}

watch(["scene", "selection"], () => {
  for (const name of Object.keys(READINGS)) {
    show($(name), shared(name) ?? 0);
    showReading(name, shared(name));
  }
  for (const name of ["fade_in", "fade_out"]) show($(name), shared(name) ?? "");
});

watch(["scene", "selection", "job"], () => {
  const { mix, mute, solo, events } = state.scene;
  const isUnheard = mix === "blend" && !state.job && (mute.length > 0 || solo.length > 0 || events.some(isMixed));
  for (const offer of document.querySelectorAll("[data-command=switchToStems]")) offer.hidden = !isUnheard;
});
