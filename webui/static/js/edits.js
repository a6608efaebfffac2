// Every change to the scene. Each is one step of undo.

import { Problem, setup } from "./api.js";
import { clamp, extent, newId, tidy } from "./numbers.js";
import { report } from "./problems.js";
import { selectedEvents, state, update } from "./store.js";

export const SHORTEST = 0.01; // seconds, of an event
const MOST_UNDOS = 300;

const outline = (scene) => JSON.stringify(scene.events.map(({ text, start, end }) => [text, start, end]));

function become(scene, history, selection = state.selection) {
  const kept = new Set(scene.events.map((event) => event.id).filter((id) => selection.has(id)));
  if (outline(scene) !== outline(state.scene)) update({ promptIsNew: false, promptDuration: null });
  update({ scene, ...history, selection: kept, problem: null, message: "" });
}

/** Changes some of the scene's fields. The scene grows to hold its events. */
export function editScene(changes, selection) {
  const scene = { ...state.scene, ...changes };
  scene.duration = Math.max(scene.duration, extent(scene.events).end);
  if (scene.events.length > setup.limits.events) {
    report(new Problem(`A scene holds at most ${setup.limits.events} events.`), "render");
  } else if (JSON.stringify(scene) !== JSON.stringify(state.scene)) {
    become(scene, { past: [...state.past.slice(-MOST_UNDOS), state.scene], future: [] }, selection);
  }
}

/** `change` gives the new fields of each event named in `ids`. */
export function editEvents(ids, change) {
  editScene({ events: state.scene.events.map((event) => (ids.has(event.id) ? { ...event, ...change(event) } : event)) });
}

export const newEvent = (fields) => ({ reference: null, ...fields, id: newId() });

export function addEvents(events) {
  editScene({ events: [...state.scene.events, ...events] }, new Set(events.map((event) => event.id)));
}

/** Takes a whole scene from a description or a file. A sound that is still there keeps its reference. */
export function replaceScene({ caption, duration, events }) {
  const references = new Map(state.scene.events.filter((old) => old.reference).map((old) => [old.text, old.reference]));
  editScene({ caption, duration, events: events.map((event) => newEvent({ ...event, reference: references.get(event.text) ?? null })) });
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
  const after = moved(events, end - start);
  addEvents(events.map((event) => newEvent({ ...event, ...after(event) })));
}

export function removeSelected() {
  editScene({ events: state.scene.events.filter((event) => !state.selection.has(event.id)) });
}

export function undo() {
  become(state.past.at(-1), { past: state.past.slice(0, -1), future: [...state.future, state.scene] });
}

export function redo() {
  become(state.future.at(-1), { past: [...state.past, state.scene], future: state.future.slice(0, -1) });
}

export const select = (events) => update({ selection: new Set(events.map((event) => event.id)) });
