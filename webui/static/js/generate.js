// The ways to ask for audio: what changed, a new take, or the selection again.

import { Problem } from "./api.js";
import { $ } from "./dom.js";
import { editEvents } from "./edits.js";
import { startJob } from "./job.js";
import { counted, extent } from "./numbers.js";
import { readPrompt } from "./prompt.js";
import { remixesDone } from "./remix.js";
import { render } from "./render.js";
import { isStale, modelInUse, recipe, selectedEvents, state, update } from "./store.js";
import { asMoment } from "./timecode.js";
import { play } from "./transport.js";

const PRE_ROLL = 0.5; // seconds heard before a change

export const cueBefore = (time) => Math.max(0, time - PRE_ROLL);

/** The take in hand, if the scene is an edit of its own. */
export function takeToChange() {
  const { take, scene } = state;
  if (!take?.whole || take.made.model !== modelInUse().name || take.made.scene.mix !== scene.mix) return null;
  const ids = new Set(take.made.scene.events.map((event) => event.id));
  const isRelated = scene.events.some((event) => ids.has(event.id)) || (scene.caption && scene.caption === take.made.scene.caption);
  return isRelated ? take : null;
}

/** Whether Generate would keep what has not changed. Other settings, or another seed, change everything. */
export function keepsTheRest() {
  const { settings, seed } = state;
  const take = takeToChange();
  if (!take || !isStale() || recipe({ ...take.made, settings }) !== recipe(take.made)) return false;
  return [take.seed, take.askedSeed, ""].includes(seed);
}

/** Where the first edit since a take is, and a name for the take that follows it. */
function changesSince({ made: { scene: old } }) {
  const outline = ({ id, text, start, end, reference }) => JSON.stringify([id, text, start, end, reference]);
  function onlyIn(scene, other) {
    const outlines = new Set(other.events.map(outline));
    return scene.events.filter((event) => !outlines.has(outline(event)));
  }
  const [added, removed] = [onlyIn(state.scene, old), onlyIn(old, state.scene)];
  const changed = added.length ? added : removed;
  const texts = new Set(changed.map((event) => event.text));
  const isLonger = state.scene.duration > old.duration;
  if (isLonger && added.every((event) => event.end > old.duration)) return { label: "Extended", cue: cueBefore(old.duration) };
  if (!changed.length) return { label: "Changed the scene" };
  return { label: `Changed ${texts.size > 1 ? counted(texts.size, "sound") : changed[0].text}`, cue: cueBefore(extent(changed).start) };
}

/** Everything anew, but for what is locked. */
export function wholeScene() {
  const previous = state.scene.events.some((event) => event.locked) && takeToChange();
  return previous ? { previous, redo: [0, state.scene.duration] } : {};
}

const newTakeLabel = () => `New ${state.scene.mix === "stems" ? "stems" : "blend"}`;

async function readNewPrompt(signal) {
  const isEmpty = !state.scene.events.length && !state.scene.caption;
  if (state.promptIsNew || (isEmpty && state.prompt.trim())) await readPrompt(signal);
}

export const generate = () =>
  startJob("render", async (signal) => {
    await readNewPrompt(signal);
    update({ job: { label: "Starting…" } });
    await remixesDone();
    signal.throwIfAborted();
    if (state.take?.whole && state.take.key !== state.take.base && !isStale()) {
      // Generate after a drag is a habit from blends, and must not throw the sounds away.
      update({ message: "The mix is already up to date. New take makes everything anew." });
      return state.playing || play();
    }
    const what = keepsTheRest() ? { previous: state.take, ...changesSince(state.take) } : { ...wholeScene(), label: newTakeLabel() };
    await render(signal, { ...what, seed: state.seed || null });
  });

export const newTake = () =>
  startJob("render", async (signal) => {
    await readNewPrompt(signal);
    await render(signal, { ...wholeScene(), label: newTakeLabel(), isStep: true });
  });

export function generateExample(text, title) {
  if (!state.promptIsNew) update({ prompt: text }); // words that were typed and never used are not thrown away
  startJob("render", async (signal) => {
    await readPrompt(signal, text);
    await render(signal, { label: title, seed: state.seed || null });
  });
}

/** The selected events, or else the range on the ruler. */
function selectionToRedo() {
  const { scene, range } = state;
  const events = selectedEvents().filter((event) => !event.locked);
  if (!state.selection.size) {
    const end = Math.min(range.end, scene.duration);
    const isMostlyInside = (event) => Math.min(event.end, end) - Math.max(event.start, range.start) >= (event.end - event.start) / 2;
    if (scene.mix === "stems" && !scene.events.some((event) => !event.locked && isMostlyInside(event))) {
      throw new Problem("With stems an event is redone whole, and no unlocked one lies mostly in this stretch. Select the event.");
    }
    return { redo: [range.start, end], start: range.start, name: `${asMoment(range.start)} to ${asMoment(end)}` };
  }
  if (!events.length) throw new Problem("What you selected is locked. Unlock it to redo it.");
  const { start, end } = extent(events);
  if (events.length === 1) return { redo: scene.events.indexOf(events[0]), start, name: events[0].text };
  const spared = (event) => ({ ...event, locked: !events.includes(event) });
  const onlyThese = scene.mix === "stems" ? { ...scene, events: scene.events.map(spared) } : scene;
  return { redo: [start, end], scene: onlyThese, start, name: counted(events.length, "event") };
}

/** A seed that a file set for an event would give the same sound again. */
export const freeSeeds = () => editEvents(state.selection, () => ({ seed: null }));

export const canRedo = () => Boolean(takeToChange() && (state.selection.size || state.range));

export const redoSelection = () =>
  startJob("render", async (signal) => {
    if (!canRedo()) return;
    freeSeeds();
    const { start, name, ...what } = selectionToRedo();
    await render(signal, { ...what, previous: state.take, label: `Redid ${name}`, cue: cueBefore(start), isStep: true });
  });

$("place").addEventListener("click", () => startJob("prompt", readPrompt));
$("prompt").addEventListener("keydown", (key) => {
  if (key.key !== "Enter" || key.shiftKey || key.isComposing) return;
  key.preventDefault();
  generate();
});
