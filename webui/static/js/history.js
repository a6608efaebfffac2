// The list of takes. Choosing one brings back its audio, its timeline and its settings.

import { $, element, iconButton, redrawKeepingFocus } from "./dom.js";
import { useTake } from "./edits.js";
import { inSeconds } from "./numbers.js";
import { attempt } from "./problems.js";
import { state, takeById, update, watch } from "./store.js";
import { changeTake, onServer } from "./takes.js";

/** The timeline comes back even if the audio is gone. */
async function restore(id) {
  const take = takeById(id);
  const { scene, settings } = take.made;
  useTake(take.gone ? null : take, { scene, settings });
  update({ message: `Take ${take.number} is back. Undo returns to where you were.` });
  await onServer(take);
}

function row(take) {
  const { id, number, label, seed, kept, gone, length, rate } = take;
  const details = gone ? "Timeline only: its audio is gone" : `${inSeconds(length / rate)} · seed ${seed}`;
  const words = element("span", {}, element("span", {}, label), element("small", {}, details));
  const onclick = () => attempt("takes", () => restore(id));
  const choose = element("button", { className: "take", ariaLabel: `Take ${number}: ${label}`, title: label, onclick });
  choose.append(element("b", {}, String(number)), words);
  choose.ariaPressed = String(id === state.take?.id);
  const star = iconButton("star", `Keep take ${number}`, () => changeTake(id, { kept: !kept }));
  star.ariaPressed = String(kept);
  return element("li", {}, choose, star);
}

watch(["takes", "take", "variations", "tab"], () => {
  if (state.tab !== "takes") return;
  const listed = state.takes.filter((take) => take.kept || !state.variations?.ids.includes(take.id));
  redrawKeepingFocus($("history"), listed.toReversed().map(row));
  $("history-help").textContent = listed.length
    ? "A take brings its timeline back with it. Starred takes stay here, and are saved in their project."
    : "Every take that you generate is listed here.";
});
