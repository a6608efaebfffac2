// Draws the lanes and their events.

import { $, element, redrawKeepingFocus, setVariables } from "./dom.js";
import { select, toggleLanes } from "./edits.js";
import { ROW, laneOf, layout } from "./lanes.js";
import { eventById, state, watch } from "./store.js";
import { asMoment } from "./timecode.js";
import { scroller, view } from "./view.js";

const UNNAMED = "Name this sound";

const nodes = new Map(); // by event id; reused, so that focus and a drag survive a redraw

export const nodeOf = (id) => nodes.get(id);

export const eventUnder = (target) => eventById(target.closest?.(".event")?.dataset.id);

function isSilenced(lane) {
  const { mute, solo } = state.scene;
  return solo.length ? !solo.includes(lane) : mute.includes(lane);
}

export function describe({ text, start, end, reference, locked }) {
  const remarks = [reference && "with a reference", locked && "locked", isSilenced(laneOf(text)) && "silenced"].filter(Boolean);
  return [text || "Unnamed", `${asMoment(start)} to ${asMoment(end)}`, ...remarks].join(", ");
}

/** Copies of the events in one layer, so that moving any number of them redraws nothing. */
export function carry(ids, seconds) {
  if (!$("carried").hasChildNodes()) {
    const originals = [...ids].map(nodeOf).filter(Boolean);
    $("carried").append(...originals.map((node) => node.cloneNode(true)));
    for (const node of originals) node.classList.add("lifted");
  }
  $("carried").style.transform = `translateX(${Math.round(seconds * view.scale)}px)`;
}

export function putDown() {
  $("carried").replaceChildren();
  for (const node of $("events").querySelectorAll(".lifted")) node.classList.remove("lifted");
}

export function showShape(id, { start, end, fade_in, fade_out }) {
  if (nodes.has(id)) setVariables(nodes.get(id), { start, end, fade_in, fade_out }).classList.toggle("faded", fade_in + fade_out > 0);
}

export const focusEvent = (id, options) => (nodes.get(id) ?? scroller).focus(options);

function newNode(id) {
  const node = element("div", { className: "event", role: "option" }, element("span", { className: "label" }));
  node.dataset.id = id;
  for (const edge of ["start", "end"]) node.appendChild(element("span", { className: "handle" })).dataset.edge = edge;
  for (const fade of ["fade_in", "fade_out"]) node.appendChild(element("span", { className: "fade" })).dataset.fade = fade;
  nodes.set(id, node);
  return $("events").appendChild(node);
}

function drawEvents() {
  const { places } = layout();
  for (const [id, node] of nodes) {
    if (places.has(id)) continue;
    if (node === document.activeElement) scroller.focus({ preventScroll: true });
    node.remove();
    nodes.delete(id);
  }
  for (const event of state.scene.events) {
    const node = nodes.get(event.id) ?? newNode(event.id);
    const { top, colour } = places.get(event.id);
    setVariables(node, { colour }).style.top = `${top}px`;
    showShape(event.id, event);
    if (node.title === describe(event)) continue;
    node.title = node.ariaLabel = describe(event);
    node.firstChild.textContent = event.text || UNNAMED;
    node.classList.toggle("unnamed", !event.text);
    node.classList.toggle("styled", Boolean(event.reference));
    node.classList.toggle("locked", event.locked);
    node.classList.toggle("silenced", isSilenced(laneOf(event.text)));
  }
  $("lanes-hint").hidden = state.scene.events.length > 0;
}

/** The keyboard has M and the inspector for these, so Tab passes them by. */
function laneSwitch(lane, list, verb) {
  const label = `${verb} ${lane.text}`;
  const properties = { className: `lane-switch ${list}`, title: label, ariaLabel: label, tabIndex: -1 };
  const ariaPressed = String(state.scene[list].includes(lane.name));
  return element("button", { ...properties, ariaPressed, onclick: () => toggleLanes(list, [lane.name]) }, verb[0]);
}

let drawnLanes;

function drawLanes() {
  const { lanes } = layout();
  const outline = JSON.stringify([lanes.map((lane) => [lane.text, lane.height]), state.scene.mute, state.scene.solo]);
  if (outline === drawnLanes) return;
  drawnLanes = outline;
  const fitted = (node, lane) => {
    node.style.height = `${lane.height}px`;
    return setVariables(node, { colour: lane.colour });
  };
  const head = (lane, index) => {
    const name = lane.text || "Unnamed";
    const onclick = () => select(layout().lanes[index].events);
    const label = `Select every event of: ${name}`;
    const chooser = element("button", { className: "lane-name", title: label, ariaLabel: label, tabIndex: -1, onclick });
    chooser.append(element("span", {}, name));
    const switches = [laneSwitch(lane, "mute", "Mute"), laneSwitch(lane, "solo", "Solo")];
    return fitted(element("div", { className: "lane-head" }, chooser, ...switches), lane);
  };
  const add = element("button", { className: "lane-name new-lane", ariaLabel: "New sound" }, element("span", {}, "New sound"));
  add.dataset.command = "add";
  redrawKeepingFocus($("lane-heads"), [...lanes.map(head), add]);
  $("lane-stripes").replaceChildren(...lanes.map((lane) => fitted(element("div", { className: "stripe" }), lane)));
}

/** The events are one stop for the Tab key. */
function drawSelection() {
  const [stop = state.scene.events[0]?.id] = state.selection;
  for (const [id, node] of nodes) {
    const selected = String(state.selection.has(id));
    if (node.ariaSelected !== selected) node.ariaSelected = selected;
    node.tabIndex = id === stop ? 0 : -1;
    node.classList.toggle("only", id === stop && state.selection.size === 1);
  }
}

function drawProblem() {
  $("events").querySelector(".wrong")?.classList.remove("wrong");
  const node = nodes.get(state.problem?.event);
  if (!node) return;
  node.classList.add("wrong");
  const left = `clamp(4px, ${eventById(state.problem.event).start} * var(--scale) * 1px, 100% - 244px)`;
  Object.assign($("bubble").style, { left, top: `${node.offsetTop + ROW - 5}px` });
}

watch(["scene"], drawLanes);
watch(["scene", "timecode"], drawEvents);
watch(["scene", "selection"], drawSelection);
watch(["problem"], drawProblem);
