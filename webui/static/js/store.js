// The page's state. Values are replaced, never changed in place, so an old scene is a safe snapshot.
// The browser owns the scene: the server is sent copies, and never writes to it.

import { setup } from "./api.js";

export const EMPTY_SCENE = { caption: "", duration: 10, events: [], reference: null, mix: "blend", loop: false, mute: [], solo: [] };
export const PLAIN_EVENT = { reference: null, seed: null, locked: false, gain: 0, pan: 0, fade_in: 0, fade_out: 0 };

export const state = {
  scene: EMPTY_SCENE, // events are { id, text, start, end, ...PLAIN_EVENT }; `project` is an id, new at each New and Open
  selection: new Set(), // of event ids
  past: [], // steps to undo; see edits.js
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
  take: null, // the one in hand, which may still be growing
  takes: [], // the finished ones, oldest first; see takes.js
  drafts: [], // scenes with no take that came in a project, and go back into it
  variations: null, // { event, name, before, ids }: the takes being compared
  remixing: false,
  video: null, // { id, name, fps, duration }
  guide: null, // { id, name, offset, gain, muted }
  guideSound: null, // the server's description of it
  timecode: { shown: false, fps: 25, start: "00:00:00:00" },
  delivery: { format: "wav", depth: "24", rate: "48000", loudness: "" },
  projectName: "scene",
  tab: "edit",
  job: null, // the work under way: { label, fraction }
  message: "", // for the status bar
  playing: false,
  range: null, // { start, end }: marked on the ruler, and played over and over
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

export const takeById = (id) => state.takes.find((take) => take.id === id);

export const isMixed = (event) => Boolean(event.gain || event.pan || event.fade_in || event.fade_out);

/** Everything but the seed that decides how a take sounds. */
export const asked = () => ({ scene: state.scene, settings: state.settings, llm: state.llm, model: modelInUse().name });

/** The same, as text that can be compared. It leaves out what a blend ignores. */
export function recipe({ scene, settings, llm, model } = asked()) {
  const mixing = (...values) => (scene.mix === "stems" ? values : null);
  const heard = (reference) => reference && [reference.id, reference.strength, reference.start, reference.end];
  const events = scene.events.map((event) => [
    ...[event.text, event.start, event.end, heard(event.reference)],
    mixing(event.gain, event.pan, event.fade_in, event.fade_out),
  ]);
  const whole = [scene.caption, scene.duration, heard(scene.reference), scene.loop, mixing(scene.mute, scene.solo)];
  return JSON.stringify([whole, events, Object.entries(settings).sort(), llm, model]);
}

/** Whether the take in hand is not the sound of what is asked for now. */
export function isStale() {
  const { take, seed } = state;
  return Boolean(take) && (recipe(take.made) !== recipe() || ![take.seed, take.askedSeed, ""].includes(seed));
}

export const withoutReferences = (scene) => ({
  ...scene,
  reference: null,
  events: scene.events.map((event) => ({ ...event, reference: null })),
});
