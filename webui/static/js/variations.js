// Several takes of the scene or of one event, side by side.

import { setup } from "./api.js";
import { deliver } from "./deliver.js";
import { $, element, iconButton, redrawKeepingFocus } from "./dom.js";
import { useTake, withEvents } from "./edits.js";
import { cueBefore, freeSeeds, takeToChange, wholeScene } from "./generate.js";
import { startJob } from "./job.js";
import { playAlone } from "./player.js";
import { attempt } from "./problems.js";
import { takesFrom } from "./render.js";
import { eventById, selectedEvents, state, takeById, update, watch } from "./store.js";
import { changeTake, onServer, remember } from "./takes.js";
import { thumbnail } from "./thumbnails.js";
import { play } from "./transport.js";

const COUNTS = [2, 3, 4, 6, 8, 12, 16].filter((count) => count <= setup.limits.takes);
const USUAL_COUNT = 4;

const letter = (index) => String.fromCharCode(65 + index);
const eventToVary = () => (state.selection.size === 1 ? selectedEvents()[0] : null);

export const vary = () =>
  startJob("variations", async (signal) => {
    if (eventToVary()) freeSeeds();
    const event = eventToVary();
    const unlocked = withEvents(state.selection, () => ({ locked: false }));
    const what = event ? { previous: takeToChange(), redo: state.scene.events.indexOf(event), scene: unlocked } : wholeScene();
    const count = Number($("variation-count").value);
    let variations = { event: event?.id, name: event?.text ?? "the scene", before: takeToChange()?.id, ids: [] };
    update({ tab: "takes" });
    $("inspector").scrollIntoView({ block: "nearest" });
    for await (const { take, whole, clip } of takesFrom(signal, { ...what, count })) {
      if (!whole) continue;
      const label = `Variation ${letter(variations.ids.length)} of ${variations.name}`;
      const { id } = remember({ ...take, askedSeed: state.seed, clip, label });
      variations = { ...variations, ids: [...variations.ids, id] };
      update({ variations, take: state.take ?? takeById(id) });
    }
  });

/** Hears it in the scene. The timeline stays as it is. */
async function audition(id) {
  useTake(await onServer(takeById(id)));
  const event = eventById(state.variations.event);
  if (event) play(cueBefore(event.start));
  else if (!state.playing) play();
}

async function keep(id) {
  const locking = (scene) => withEvents(new Set([state.variations.event]), () => ({ locked: true }), scene);
  const { made } = await onServer(takeById(id));
  useTake(changeTake(id, { kept: true, made: { ...made, scene: locking(made.scene) } }), { scene: locking(state.scene) });
  update({ message: eventById(state.variations.event) ? "Kept and locked: new takes leave this event alone." : "Kept." });
}

function row(take, name) {
  const act = (work) => () => attempt("variations", () => work(take.id));
  const isBefore = take.id === state.variations.before;
  const title = isBefore ? "the take from before" : `variation ${name}`;
  const hear = element("button", { className: "take", ariaLabel: `Hear ${title}`, onclick: act(audition) }, element("b", {}, name));
  hear.ariaPressed = String(take.base === state.take?.base);
  if (isBefore) return element("li", {}, hear);
  hear.append(thumbnail(take.clip ?? take));
  const alone = take.clip ? [iconButton("play", `Play ${title} alone`, act(() => playAlone(take.clip).ended))] : [];
  const isChosen = take.kept && take.base === state.take?.base;
  const keeper = element("button", { className: "keep", ariaLabel: `Keep ${title}`, onclick: act(keep) }, isChosen ? "Kept" : "Keep");
  keeper.classList.toggle("primary", isChosen);
  return element("li", {}, hear, ...alone, keeper);
}

const compared = () => state.variations.ids.map(takeById).filter(Boolean);

watch(["variations", "takes", "take"], () => {
  const { variations } = state;
  $("variations").hidden = !variations;
  if (!variations) return;
  $("variations-title").textContent = `Variations of ${variations.name}`;
  const rows = variations.ids.flatMap((id, index) => (takeById(id) ? [row(takeById(id), letter(index))] : []));
  const before = takeById(variations.before);
  redrawKeepingFocus($("variation-list"), before ? [row(before, "As before"), ...rows] : rows);
});

watch(["selection", "scene"], () => {
  $("vary-what").textContent = eventToVary() ? `Vary ${eventToVary().text}` : "Vary the scene";
});

$("variation-count").append(...(COUNTS.length ? COUNTS : [1]).map((count) => element("option", {}, String(count))));
$("variation-count").value = Math.min(USUAL_COUNT, setup.limits.takes);

$("close-variations").addEventListener("click", () => {
  const unused = compared().filter((take) => !take.kept && take.id !== state.take?.id);
  update({ variations: null, takes: state.takes.filter((take) => !unused.includes(take)) });
});
$("export-variations").addEventListener("click", () => deliver(compared()));
