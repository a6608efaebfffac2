// What the toolbar's buttons and the keys do. A button names its command in data-command.

import { setup } from "./api.js";
import { deliver } from "./deliver.js";
import { commitTyping } from "./dom.js";
import { addEvents, duplicateSelected, editEvents, editScene, extendScene, newEvent, redo, removeSelected, select, undo } from "./edits.js";
import { focusEvent } from "./events.js";
import { canRedo, generate, newTake, redoSelection } from "./generate.js";
import { selectedLanesAreIn, switchToStems, toggleSelectedLanes } from "./mixer.js";
import { newId, tidy } from "./numbers.js";
import { saveProject } from "./project.js";
import { rename } from "./rename.js";
import { EMPTY_SCENE, selectedEvents, state, update, watch } from "./store.js";
import { canPlay, pause, play, position, seek, toggleRange } from "./transport.js";
import { vary } from "./variations.js";
import { fit, reveal, zoomBy } from "./view.js";

const NEW_EVENT_LENGTH = 2; // seconds
const EXTENSION = 10; // seconds
const ZOOM_STEP = 1.6;

const hasSelection = () => state.selection.size > 0;
const isLocked = () => hasSelection() && selectedEvents().every((event) => event.locked);
const hasScene = () => state.scene.events.length > 0 || state.scene.caption !== "";
const zoom = (factor) => zoomBy(factor, selectedEvents()[0]?.start ?? position());

function add() {
  const steps = state.timecode.shown ? state.timecode.fps : 10;
  const start = Math.min(tidy(Math.round(position() * steps) / steps), setup.limits.duration - NEW_EVENT_LENGTH);
  const event = newEvent({ text: "", start, end: tidy(start + NEW_EVENT_LENGTH) });
  addEvents([event]);
  reveal(start);
  rename(event.id);
}

function duplicate() {
  duplicateSelected();
  focusEvent([...state.selection][0]);
}

function rewind() {
  seek(state.range?.start ?? 0);
  reveal(position());
}

function clear() {
  editScene({ ...EMPTY_SCENE, mix: state.scene.mix, project: newId() });
  update({ projectName: "scene", message: "Undo brings the last scene back." });
}

function lock() {
  const locked = !isLocked();
  editEvents(state.selection, () => ({ locked }));
}

const mixAs = (mix) => ({ run: () => editScene({ mix }), pressed: () => state.scene.mix === mix });
const laneSwitch = (list) => ({ run: () => toggleSelectedLanes(list), enabled: hasSelection, pressed: () => selectedLanesAreIn(list) });

const commands = {
  generate: { run: generate },
  newTake: { run: newTake, enabled: () => Boolean(state.take) && !state.job },
  redoSelection: { run: redoSelection, enabled: () => canRedo() && !state.job },
  vary: { run: vary, enabled: () => hasScene() && !state.job },
  deliver: { run: () => deliver() },
  save: { run: saveProject },
  blend: mixAs("blend"),
  stems: mixAs("stems"),
  switchToStems: { run: switchToStems },
  mute: laneSwitch("mute"),
  solo: laneSwitch("solo"),
  lock: { run: lock, enabled: hasSelection, pressed: isLocked },
  extend: { run: () => extendScene(EXTENSION), enabled: () => state.scene.duration < setup.limits.duration },
  play: { run: () => (state.playing ? pause() : play()), enabled: canPlay },
  rewind: { run: rewind },
  loop: { run: toggleRange, pressed: () => Boolean(state.range) },
  undo: { run: undo, enabled: () => state.past.length > 0 },
  redo: { run: redo, enabled: () => state.future.length > 0 },
  add: { run: add },
  duplicate: { run: duplicate, enabled: hasSelection },
  remove: { run: removeSelected, enabled: hasSelection },
  rename: { run: () => rename([...state.selection][0]), enabled: () => state.selection.size === 1 },
  selectAll: { run: () => select(state.scene.events) },
  deselect: { run: () => select([]) },
  clear: { run: clear },
  snap: { run: () => update({ snap: !state.snap }), pressed: () => state.snap },
  zoomIn: { run: () => zoom(ZOOM_STEP) },
  zoomOut: { run: () => zoom(1 / ZOOM_STEP) },
  fit: { run: fit },
};

export function run(name) {
  commitTyping();
  if (commands[name].enabled?.() ?? true) commands[name].run();
}

document.addEventListener("click", (click) => {
  const name = click.target.closest("[data-command]")?.dataset.command;
  if (name) run(name);
});

watch(["scene", "selection", "past", "future", "take", "range", "snap", "job", "model", "video", "guide"], () => {
  for (const button of document.querySelectorAll("[data-command]")) {
    const { enabled, pressed } = commands[button.dataset.command];
    if (enabled) button.disabled = !enabled();
    if (pressed) button.ariaPressed = String(pressed());
  }
});
