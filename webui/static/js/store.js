// The page's state. Values are replaced, never changed in place, so an old scene is a safe snapshot.
// The browser owns the scene: the server is sent copies, and never writes to it.

import { setup } from "./api.js";

export const EMPTY_SCENE = { caption: "", duration: 10, events: [], reference: null };

export const state = {
  scene: EMPTY_SCENE, // events are { id, text, start, end, reference }
  selection: new Set(), // of event ids
  past: [], // scenes to undo to
  future: [],
  prompt: "",
  promptIsNew: false, // typed since the events last changed, so Generate reads it first
  promptDuration: null, // a duration that was set for a description not yet read
  seed: "", // text, since a seed may be too large for a JavaScript number
  settings: {}, // only those that differ from the sampler's defaults
  model: null, // { name, terms, rate, sounds }, once the visitor has chosen one
  loadingModel: null, // its name
  llm: false,
  snap: true,
  theme: null,
  plan: null,
  reading: null, // { notes, scene }: remarks on a description or a file, shown while its scene is unchanged
  take: null,
  job: null, // the work under way: { label, fraction }
  message: "", // for the status bar
  playing: false,
  loop: null, // { start, end }
  problem: null,
};

const watchers = [];

export function update(changes) {
  const changed = Object.keys(changes).filter((name) => state[name] !== changes[name]);
  Object.assign(state, changes);
  for (const { names, react } of watchers) if (names.some((name) => changed.includes(name))) react();
}

/** Calls `react` now, and whenever one of the named values changes. */
export function watch(names, react) {
  watchers.push({ names, react });
  react();
}

export const modelInUse = () => state.model ?? setup.model;

export const selectedEvents = () => state.scene.events.filter((event) => state.selection.has(event.id));

export const eventById = (id) => state.scene.events.find((event) => event.id === id);

/** Everything but the seed that decides how a take sounds, as text that can be compared. */
export function recipe({ scene, settings, llm } = state) {
  const events = scene.events.map(({ text, start, end, reference }) => [text, start, end, reference]);
  return JSON.stringify([scene.caption, scene.duration, scene.reference, events, settings, llm, modelInUse().name]);
}

export const withoutReferences = (scene) => ({
  ...scene,
  reference: null,
  events: scene.events.map((event) => ({ ...event, reference: null })),
});
