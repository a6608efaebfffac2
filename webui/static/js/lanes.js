// Which lane, row and colour each event has.

import { setup } from "./api.js";
import { state } from "./store.js";

export const ROW = 44; // pixels
export const EVENT_INSET = 5;
const UNNAMED_COLOUR = "#8a90a0";

const layouts = new WeakMap();

/** As in the engine, texts that differ only in case and spacing share a lane. */
export const laneOf = (text) => text.toLowerCase().trim().replace(/\s+/g, " ");

/** One lane for each distinct text. Events of a lane that overlap get rows of their own. */
function arrange(events) {
  const lanes = [];
  const places = new Map();
  let height = 0;
  let named = 0;
  for (const [name, members] of Map.groupBy(events, (event) => laneOf(event.text))) {
    const [{ text }] = members;
    const colour = text ? setup.colours[named++ % setup.colours.length] : UNNAMED_COLOUR;
    const rowEnds = [];
    members.sort((one, other) => one.start - other.start);
    for (const event of members) {
      const free = rowEnds.findIndex((end) => end <= event.start);
      const row = free < 0 ? rowEnds.length : free;
      rowEnds[row] = event.end;
      places.set(event.id, { top: height + row * ROW + EVENT_INSET, colour });
    }
    lanes.push({ name, text, colour, events: members, top: height, height: rowEnds.length * ROW });
    height += rowEnds.length * ROW;
  }
  return { lanes, places, height };
}

export function layout() {
  const { events } = state.scene;
  if (!layouts.has(events)) layouts.set(events, arrange(events));
  return layouts.get(events);
}

export const laneAt = (y) => layout().lanes.find((lane) => lane.top <= y && y < lane.top + lane.height);
