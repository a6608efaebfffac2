// The bar under the timeline: progress, notes, and what can be done with a take.

import { $, element } from "./dom.js";
import { counted, inSeconds } from "./numbers.js";
import { state, update, watch } from "./store.js";

function summary({ take, scene }) {
  if (!take) return scene.events.length ? counted(scene.events.length, "event") : "";
  return `${inSeconds(take.length / take.rate)} · ${take.rate / 1000} kHz ${take.channels === 1 ? "mono" : "stereo"}`;
}

watch(["job", "take", "message", "scene"], () => {
  const { job, take, message } = state;
  const hadFocus = document.activeElement.matches("#generate, #cancel");
  $("generate").hidden = Boolean(job);
  $("cancel").hidden = $("progress").hidden = !job;
  if (hadFocus) $(job ? "cancel" : "generate").focus({ preventScroll: true });
  $("progress").value = job?.fraction ?? 0;
  $("status").ariaLive = job?.fraction ? "off" : "polite"; // the progress bar speaks for itself
  $("status").textContent = job?.label ?? (message || summary(state));
  $("take-tools").hidden = !take?.whole || Boolean(job);
  if (!take) return;
  for (const link of $("download").querySelectorAll("a")) link.href = `api/sounds/${take.key}/download/${link.dataset.ending}`;
});

watch(["take", "seed"], () => {
  const seed = state.take?.seed;
  $("keep-seed").textContent = `Seed ${seed} · ${seed === state.seed ? "kept" : "keep"}`;
  $("keep-seed").ariaPressed = String(seed === state.seed);
});

watch(["plan", "reading", "scene"], () => {
  const { plan, reading, scene } = state;
  const notes = new Set([...(reading?.scene === scene ? reading.notes : []), ...(plan?.notes ?? [])]);
  $("notes").replaceChildren(...[...notes].map((note) => element("li", {}, note)));
});

$("keep-seed").addEventListener("click", () => update({ seed: state.seed === state.take.seed ? "" : state.take.seed }));
