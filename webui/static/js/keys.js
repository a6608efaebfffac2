// The keyboard.

import { run } from "./commands.js";
import { $, announce } from "./dom.js";
import { editEvents, moved, select, trimmed } from "./edits.js";
import { describe, eventUnder, focusEvent } from "./events.js";
import { layout } from "./lanes.js";
import { tidy } from "./numbers.js";
import { selectedEvents, state } from "./store.js";
import { frameAt } from "./timecode.js";
import { position, seek } from "./transport.js";
import { reveal } from "./view.js";

const STEP = 0.1; // seconds
const FINE_STEP = 0.01;
const SEEK_STEP = 1;

const PLAIN = {
  " ": "play", home: "rewind", l: "loop", n: "add", s: "snap", delete: "remove", backspace: "remove",
  enter: "rename", f2: "rename", escape: "deselect", "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", 0: "fit",
  m: "mute", k: "lock", r: "redoSelection", v: "vary",
};
const WITH_CONTROL = { z: "undo", y: "redo", d: "duplicate", a: "selectAll", enter: "generate", s: "save" };
const WITH_SHIFT = { undo: "redo", generate: "newTake", mute: "solo" };
const WHILE_TYPING = ["generate", "newTake", "save"];

const hasControl = (key) => key.ctrlKey || key.metaKey;

function nudge(key, direction) {
  const events = selectedEvents();
  const { shown, fps } = state.timecode;
  if (!events.length) {
    seek(shown && !key.shiftKey ? (frameAt(position()) + direction) / fps : position() + direction * SEEK_STEP);
    return reveal(position());
  }
  const edge = hasControl(key) ? "start" : key.shiftKey ? "end" : null;
  const time = events[0][edge ?? "start"];
  const toNextFrame = tidy((Math.round(time * fps) + direction) / fps) - time;
  const seconds = key.altKey ? direction * FINE_STEP : shown ? toNextFrame : direction * STEP;
  editEvents(state.selection, edge ? trimmed(edge, seconds) : moved(events, seconds));
  const [first] = selectedEvents();
  reveal(first[edge ?? "start"]);
  announce(describe(first));
}

function step(key, direction) {
  const inOrder = layout().lanes.flatMap((lane) => lane.events);
  const current = eventUnder(key.target) ?? selectedEvents()[0];
  const next = current ? inOrder[inOrder.indexOf(current) + direction] : inOrder[0];
  if (!next) return;
  select(key.shiftKey ? [...selectedEvents(), next] : [next]);
  focusEvent(next.id);
}

const ARROWS = { arrowleft: [nudge, -1], arrowright: [nudge, 1], arrowup: [step, -1], arrowdown: [step, 1] };

// A button that was clicked keeps the focus, but Space should still play. One reached by Tab is pressed as usual.
let cameByTab = false;
addEventListener("pointerdown", () => (cameByTab = false), true);

document.addEventListener("keydown", (key) => {
  const name = key.key?.toLowerCase();
  if (name === "tab") cameByTab = true;
  if (key.defaultPrevented || document.querySelector("dialog[open]")) return;
  let command = hasControl(key) ? WITH_CONTROL[name] : !key.altKey && PLAIN[name];
  if (key.shiftKey) command = WITH_SHIFT[command] ?? command;
  const passesKeysOn = key.target.matches(cameByTab ? "[type=range]" : "[type=range], [type=checkbox]");
  const isTyping = key.target.matches("input, textarea, select") && !(passesKeysOn && ["play", "undo", "redo"].includes(command));
  const pressesButton = key.target.matches("button, summary, a") && (name === "enter" || (name === " " && cameByTab));
  if (!WHILE_TYPING.includes(command) && (isTyping || pressesButton)) return;
  if (!command && !ARROWS[name]) return;
  key.preventDefault();
  if (command) run(command);
  else ARROWS[name][0](key, ARROWS[name][1]);
});

$("events").addEventListener("focusin", ({ target }) => {
  if (cameByTab && !state.selection.size) select([eventUnder(target)]);
});
