// Every change to the scene, and every choice of a take. Each is one step of undo.

import { Problem, setup } from "./api.js";
import { laneOf } from "./lanes.js";
import { clamp, extent, newId, tidy } from "./numbers.js";
import { report } from "./problems.js";
import { PLAIN_EVENT, asked, recipe, selectedEvents, state, takeById, update } from "./store.js";

export const SHORTEST = 0.01; // seconds, of an event
const SHORTEST_BED = 8; // seconds
const MOST_UNDOS = 300;

const outline = (scene) => JSON.stringify(scene.events.map(({ text, start, end }) => [text, start, end]));

function become(changes, selection = state.selection) {
  const kept = new Set(changes.scene.events.map((event) => event.id).filter((id) => selection.has(id)));
  if (outline(changes.scene) !== outline(state.scene)) update({ promptIsNew: false, promptDuration: null });
  update({ ...changes, selection: kept, problem: null, message: "" });
}

/** What undoing a step goes back to. Only a step that chose a take has settings. */
const here = (choseTake, take = state.take) => ({ scene: state.scene, take: take?.id, settings: choseTake ? state.settings : null });

const after = (step) => ({ past: [...state.past.slice(-MOST_UNDOS), step], future: [] });

/** Changes some of the scene's fields. The scene grows to hold its events. */
export function editScene(changes, selection) {
  const scene = { ...state.scene, ...changes };
  scene.duration = Math.max(scene.duration, extent(scene.events).end);
  const lanes = new Set(scene.events.map((event) => laneOf(event.text)));
  for (const list of ["mute", "solo"]) scene[list] = scene[list].filter((lane) => lanes.has(lane));
  if (scene.events.length > setup.limits.events) {
    report(new Problem(`A scene holds at most ${setup.limits.events} events.`), "render");
  } else if (JSON.stringify(scene) !== JSON.stringify(state.scene)) {
    become({ scene, ...after(here(false)) }, selection);
  }
}

/** Puts a take in hand, and with it perhaps a scene and settings. Undo goes back to the take `from`. */
export function useTake(take, { scene = state.scene, settings = state.settings, from = state.take, isStep = true } = {}) {
  if (take === from && scene === state.scene && settings === state.settings) return;
  if (isStep) become({ take, scene, settings, ...after(here(true, from)) });
  else update({ take });
}

/** The scene in which `change` has given new fields to each event named in `ids`. */
export const withEvents = (ids, change, scene = state.scene) => ({
  ...scene,
  events: scene.events.map((event) => (ids.has(event.id) ? { ...event, ...change(event) } : event)),
});

export const editEvents = (ids, change) => editScene(withEvents(ids, change));

export const newEvent = (fields) => ({ ...PLAIN_EVENT, ...fields, id: newId() });

export function addEvents(events) {
  editScene({ events: [...state.scene.events, ...events] }, new Set(events.map((event) => event.id)));
}

/** Takes a whole scene from an example or a file. A sound that is still there keeps its reference. */
export function replaceScene({ caption, duration, events, mute, solo }) {
  const references = new Map(state.scene.events.filter((old) => old.reference).map((old) => [old.text, old.reference]));
  const fresh = events.map((event) => newEvent({ ...event, reference: references.get(event.text) ?? null }));
  editScene({ caption, duration, events: fresh, mute: mute.map(laneOf), solo: solo.map(laneOf) });
}

/** Takes new times from a description. An event that is still there stays itself, with its mix and its audio. */
export function reviseScene({ caption, duration, events }) {
  const unclaimed = Map.groupBy(state.scene.events, (event) => event.text);
  const references = new Map(state.scene.events.filter((old) => old.reference).map((old) => [old.text, old.reference]));
  const revised = ({ text, start, end }) => ({
    ...(unclaimed.get(text)?.shift() ?? newEvent({ text, reference: references.get(text) ?? null })),
    start,
    end,
  });
  editScene({ caption, duration, events: events.map(revised) });
}

/** Adds lanes to the scene's `mute` or `solo`, or takes them out if they are all there. */
export function toggleLanes(list, lanes) {
  const others = state.scene[list].filter((lane) => !lanes.includes(lane));
  const wereAllIn = lanes.every((lane) => state.scene[list].includes(lane));
  editScene({ [list]: wereAllIn ? others : [...new Set([...others, ...lanes])].sort() });
}

/** Lengthens the scene, and each bed that runs to its end. A short event that happens to be last is left alone. */
export function extendScene(seconds) {
  const { duration: end, events } = state.scene;
  const duration = Math.min(tidy(end + seconds), setup.limits.duration);
  const isBed = (event) => event.end === end && end - event.start >= Math.min(end / 2, SHORTEST_BED);
  editScene({ duration, events: events.map((event) => (isBed(event) ? { ...event, end: duration } : event)) });
}

/** A change that moves `events` together by `seconds`, or as far as they can go. */
export function moved(events, seconds) {
  const { start, end } = extent(events);
  const shift = clamp(seconds, -start, setup.limits.duration - end);
  return (event) => ({ start: tidy(event.start + shift), end: tidy(event.end + shift) });
}

/** A change that moves one edge of each event by `seconds`, or as far as it can go. */
export function trimmed(edge, seconds) {
  return (event) => {
    const [low, high] = edge === "start" ? [0, event.end - SHORTEST] : [event.start + SHORTEST, setup.limits.duration];
    return { [edge]: tidy(Math.max(low, Math.min(event[edge] + seconds, high))) };
  };
}

export function duplicateSelected() {
  const events = selectedEvents();
  const { start, end } = extent(events);
  const later = moved(events, end - start);
  addEvents(events.map((event) => newEvent({ ...event, ...later(event), seed: null, locked: false })));
}

export function removeSelected() {
  editScene({ events: state.scene.events.filter((event) => !state.selection.has(event.id)) });
}

/** Undoing an edit also brings back the audio from before it, unless the take in hand suits that scene as well. */
function takeFor({ scene, take: id, settings }) {
  const [take, wanted] = [takeById(id), recipe({ ...asked(), scene })];
  if (!take || take.gone || state.take?.whole === false) return state.take;
  if (settings) return take;
  if (state.take && recipe(state.take.made) === wanted) return state.take;
  return recipe(take.made) === wanted || (scene.mix === "stems" && take.made.scene.mix === "stems") ? take : state.take;
}

function travel(from, to) {
  const step = state[from].at(-1);
  const history = { [from]: state[from].slice(0, -1), [to]: [...state[to], here(Boolean(step.settings))] };
  become({ scene: step.scene, take: takeFor(step), settings: step.settings ?? state.settings, ...history });
}

export const undo = () => travel("past", "future");
export const redo = () => travel("future", "past");

export const select = (events) => update({ selection: new Set(events.map((event) => event.id)) });
