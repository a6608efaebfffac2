// Errors, each shown beside its cause.

import { commitTyping } from "./dom.js";
import { eventById, state, update, watch } from "./store.js";

/** Shows an error where it says it belongs, or else at `place`. */
export function report(error, place) {
  if (error.place) commitTyping();
  const event = eventById(error.event);
  const isOrphan = error.event && !event; // deleted since the scene was sent
  if (error.place) update({ selection: new Set(event ? [event.id] : []) });
  update({ problem: { message: error.message, place: (!isOrphan && error.place) || place, event: event?.id } });
}

/** Runs `work`, and reports its failure at `place`. */
export async function attempt(place, work) {
  update({ problem: null });
  try {
    await work();
  } catch (error) {
    report(error, place);
  }
}

watch(["problem"], () => {
  for (const line of document.querySelectorAll(".problem")) {
    const isHere = line.dataset.place === state.problem?.place;
    line.textContent = isHere ? state.problem.message : "";
    if (!isHere) continue;
    const panel = line.closest("[role=tabpanel]");
    if (panel) update({ tab: panel.id.replace("-tab", "") });
    line.closest("details")?.setAttribute("open", "");
    requestAnimationFrame(() => line.scrollIntoView({ block: "nearest", inline: "nearest" }));
  }
});
