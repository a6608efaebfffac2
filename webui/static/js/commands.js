// What the toolbar's buttons and the keys do. A button names its command in data-command.

import { setup } from "./api.js";
import { commitTyping } from "./dom.js";
import { addEvents, duplicateSelected, editScene, newEvent, redo, removeSelected, select, undo } from "./edits.js";
import { focusEvent } from "./events.js";
import { generate } from "./generate.js";
import { tidy } from "./numbers.js";
import { rename } from "./rename.js";
import { EMPTY_SCENE, selectedEvents, state, update, watch } from "./store.js";
import { pause, play, position, seek, toggleLoop } from "./transport.js";
import { fit, reveal, zoomBy } from "./view.js";

const NEW_EVENT_LENGTH = 2; // seconds
const ZOOM_STEP = 1.6;

const hasSelection = () => state.selection.size > 0;
const zoom = (factor) => zoomBy(factor, selectedEvents()[0]?.start ?? position());

function add() {
  const start = Math.min(Math.round(position() * 10) / 10, setup.limits.duration - NEW_EVENT_LENGTH);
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
  seek(state.loop?.start ?? 0);
  reveal(position());
}

function clear() {
  editScene(EMPTY_SCENE);
  update({ message: "Undo brings the last scene back." });
}

const commands = {
  generate: { run: generate },
  play: { run: () => (state.playing ? pause() : play()), enabled: () => Boolean(state.take) },
  rewind: { run: rewind },
  loop: { run: toggleLoop, pressed: () => Boolean(state.loop) },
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

watch(["selection", "past", "future", "take", "loop", "snap"], () => {
  for (const button of document.querySelectorAll(".toolbar [data-command]")) {
    const { enabled, pressed } = commands[button.dataset.command];
    if (enabled) button.disabled = !enabled();
    if (pressed) button.ariaPressed = String(pressed());
  }
});
