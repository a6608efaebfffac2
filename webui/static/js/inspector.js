// Exact values for the selected events, or for the scene.

import { Problem, setup } from "./api.js";
import { $, onCommit, setVariables, show } from "./dom.js";
import { SHORTEST, editEvents, editScene } from "./edits.js";
import { layout } from "./lanes.js";
import { asClock, counted, extent, inSeconds, tidy } from "./numbers.js";
import { report } from "./problems.js";
import { selectedEvents, state, update, watch } from "./store.js";
import { asTimecode, fromTimecode } from "./timecode.js";

const LARGEST_SEED = 2n ** 63n - 1n;
const TOO_LONG = `On this server a scene lasts at most ${asClock(setup.limits.duration, 0)}.`;
const NOT_A_TIME = "Give a time in seconds.";

function faultInTimes({ start, end }) {
  if (start < 0) return "An event cannot start before the scene does.";
  if (end <= start) return `The end (${inSeconds(end)}) must come after the start (${inSeconds(start)}).`;
  return end > setup.limits.duration && TOO_LONG;
}

function setTimes(times) {
  const fault = faultInTimes({ ...selectedEvents()[0], ...times });
  if (fault) report(new Problem(fault), "times");
  else editEvents(state.selection, () => times);
}

function onTime(field, timesFor) {
  onCommit(field, (seconds) => {
    if (seconds === "") report(new Problem(NOT_A_TIME), "times");
    else setTimes(timesFor(seconds, selectedEvents()[0]));
  });
}

onTime($("event-start"), (start) => ({ start }));
onTime($("event-end"), (end) => ({ end }));
for (const edge of ["start", "end"]) {
  onCommit($(`event-${edge}-timecode`), (text) => {
    const seconds = fromTimecode(text);
    if (seconds === null) report(new Problem(`Give a timecode such as ${asTimecode(selectedEvents()[0][edge])}.`), "times");
    else setTimes({ [edge]: tidy(seconds) });
  });
}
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
  else report(new Problem("A seed is a whole number of up to 18 digits. Leave it empty for a random one."), "scene");
});

$("seamless").addEventListener("change", ({ target }) => editScene({ loop: target.checked }));

$("event-text").maxLength = $("caption").maxLength = setup.limits.text;

watch(["scene", "selection", "seed", "timecode"], () => {
  const events = selectedEvents();
  $("event-panel").hidden = !events.length;
  $("scene-panel").hidden = events.length > 0;
  show($("caption"), state.scene.caption);
  show($("duration"), state.scene.duration);
  show($("seed"), state.seed);
  $("seamless").checked = state.scene.loop;
  if (!events.length) return;
  const [{ id, text, start, end }] = events;
  const isOneSound = events.every((event) => event.text === text);
  $("event-title").textContent = events.length > 1 ? counted(events.length, "event") : "Event";
  setVariables($("event-title"), { colour: isOneSound ? layout().places.get(id).colour : "var(--soft)" });
  $("event-text").placeholder = isOneSound ? "What sound is it?" : "Several sounds";
  $("event-times").hidden = events.length > 1 || state.timecode.shown;
  $("event-timecodes").hidden = events.length > 1 || !state.timecode.shown;
  show($("event-start-timecode"), asTimecode(start));
  show($("event-end-timecode"), asTimecode(end));
  show($("event-text"), isOneSound ? text : "");
  show($("event-start"), start);
  show($("event-end"), end);
  show($("event-length"), tidy(end - start));
});
