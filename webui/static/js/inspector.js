// Exact values for the selected events, or for the scene.

import { Problem, setup } from "./api.js";
import { $, onCommit, setVariables, show } from "./dom.js";
import { SHORTEST, editEvents, editScene } from "./edits.js";
import { layout } from "./lanes.js";
import { counted, extent, inSeconds, tidy } from "./numbers.js";
import { report } from "./problems.js";
import { selectedEvents, state, update, watch } from "./store.js";

const LARGEST_SEED = 2n ** 63n - 1n;
const TOO_LONG = `A scene lasts at most ${setup.limits.duration / 3600} hours.`;
const NOT_A_TIME = "Give a time in seconds.";

function faultInTimes({ start, end }) {
  if (start < 0) return "An event cannot start before 0 s.";
  if (end <= start) return `The end (${inSeconds(end)}) must come after the start (${inSeconds(start)}).`;
  return end > setup.limits.duration && TOO_LONG;
}

function onTime(field, timesFor) {
  onCommit(field, (seconds) => {
    const [event] = selectedEvents();
    const times = { ...event, ...timesFor(seconds, event) };
    const fault = seconds === "" ? NOT_A_TIME : faultInTimes(times);
    if (fault) report(new Problem(fault), "times");
    else editEvents(state.selection, () => times);
  });
}

onTime($("event-start"), (start) => ({ start }));
onTime($("event-end"), (end) => ({ end }));
onTime($("event-length"), (length, { start }) => ({ end: tidy(start + length) }));
onCommit($("event-text"), (text) => editEvents(state.selection, () => ({ text })));
onCommit($("caption"), (caption) => editScene({ caption }));

function setDuration(duration) {
  if (state.promptIsNew || !state.scene.events.length) update({ promptDuration: duration });
  editScene({ duration });
}

onCommit($("duration"), (duration) => {
  const { end } = extent(state.scene.events);
  if (duration === "" || duration < SHORTEST) report(new Problem(`A scene lasts at least ${inSeconds(SHORTEST)}.`), "scene");
  else if (duration < end) report(new Problem(`The last event ends at ${inSeconds(end)}. Move or trim it first.`), "scene");
  else if (duration > setup.limits.duration) report(new Problem(TOO_LONG), "scene");
  else setDuration(duration);
});

onCommit($("seed"), (seed) => {
  if (/^\d*$/.test(seed) && BigInt(seed) <= LARGEST_SEED) update({ seed: seed && String(BigInt(seed)), problem: null });
  else report(new Problem("A seed is a whole number of up to 18 digits. Leave it empty for a new take each time."), "scene");
});

$("event-text").maxLength = $("caption").maxLength = setup.limits.text;

watch(["scene", "selection", "seed"], () => {
  const events = selectedEvents();
  $("event-panel").hidden = !events.length;
  $("scene-panel").hidden = events.length > 0;
  show($("caption"), state.scene.caption);
  show($("duration"), state.scene.duration);
  show($("seed"), state.seed);
  if (!events.length) return;
  const [{ id, text, start, end }] = events;
  const isOneSound = events.every((event) => event.text === text);
  $("event-title").textContent = events.length > 1 ? counted(events.length, "event") : "Event";
  setVariables($("event-title"), { colour: isOneSound ? layout().places.get(id).colour : "var(--soft)" });
  $("event-text").placeholder = isOneSound ? "What sound is it?" : "Several sounds";
  $("event-times").hidden = events.length > 1;
  show($("event-text"), isOneSound ? text : "");
  show($("event-start"), start);
  show($("event-end"), end);
  show($("event-length"), tidy(end - start));
});
