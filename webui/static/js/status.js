// The bar under the timeline: progress, notes, and what can be done with a take.

import { $, element } from "./dom.js";
import { counted, inSeconds } from "./numbers.js";
import { state, watch } from "./store.js";

function summary({ take, scene }) {
  if (!take?.whole) return scene.events.length ? counted(scene.events.length, "event") : "";
  const format = `${take.rate / 1000} kHz ${take.channels === 1 ? "mono" : "stereo"}`;
  return `Take ${take.number} · ${inSeconds(take.length / take.rate)} · ${format} · seed ${take.seed}`;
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
});

watch(["plan", "reading", "scene"], () => {
  const { plan, reading, scene } = state;
  const notes = new Set([...(reading?.scene === scene ? reading.notes : []), ...(plan?.notes ?? [])]);
  $("notes").replaceChildren(...[...notes].map((note) => element("li", {}, note)));
});
