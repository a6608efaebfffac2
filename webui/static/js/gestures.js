// Pointer gestures on the lanes. A drag only moves nodes; the scene changes once, on release.

import { setup } from "./api.js";
import { $, commitTyping } from "./dom.js";
import { follow, isMainPress } from "./drag.js";
import { SHORTEST, addEvents, editEvents, moved, newEvent, select, trimmed } from "./edits.js";
import { carry, eventUnder, focusEvent, putDown, showShape } from "./events.js";
import { EVENT_INSET, ROW, laneAt, layout } from "./lanes.js";
import { clamp, inSeconds, ordered, tidy } from "./numbers.js";
import { glimpse } from "./picture.js";
import { rename } from "./rename.js";
import { snapper } from "./snapping.js";
import { selectedEvents, state } from "./store.js";
import { asMoment } from "./timecode.js";
import { seek } from "./transport.js";
import { scroller, timeAt, view, visibleBox } from "./view.js";

const EDGE_SCROLL = 0.25; // of the pointer's distance past the edge, each frame
const EVENT_HEIGHT = ROW - 2 * EVENT_INSET;

const yAt = (pointer) => pointer.clientY - $("lanes").getBoundingClientRect().top;
const extendsSelection = (pointer) => pointer.shiftKey || pointer.ctrlKey || pointer.metaKey;

/** `follow`, scrolling while the pointer is past either side. */
function followAlong(press, handlers) {
  const box = visibleBox();
  let latest, frame;
  function scrollOn() {
    const past = latest.clientX - clamp(latest.clientX, box.left, box.right);
    if (past) {
      scroller.scrollLeft += past * EDGE_SCROLL;
      handlers.move(latest);
    }
    frame = requestAnimationFrame(scrollOn);
  }
  follow(press, {
    ...handlers,
    move(pointer) {
      latest = pointer;
      frame ??= requestAnimationFrame(scrollOn);
      handlers.move(pointer);
    },
    finish() {
      cancelAnimationFrame(frame);
      $("edge-line").hidden = $("marquee").hidden = true;
      glimpse(null);
      handlers.finish?.();
    },
  });
}

function showEdge(time, top, text) {
  const line = $("edge-line");
  line.hidden = false;
  line.style.transform = `translateX(${time * view.scale}px)`;
  line.firstChild.textContent = text;
  line.firstChild.style.top = `${top + EVENT_HEIGHT + 5}px`;
  line.firstChild.style.translate = time * view.scale - view.left > view.width - 170 ? "calc(-100% - 7px)" : "";
  glimpse(time);
}

function showMarquee({ start, end }, top, height) {
  const box = { left: start * view.scale, width: (end - start) * view.scale, top, height };
  for (const [name, pixels] of Object.entries(box)) $("marquee").style[name] = `${pixels}px`;
  $("marquee").hidden = false;
}

const spanText = ({ start, end }) => `${asMoment(start)} – ${asMoment(end)}`;

function dragEvent(press, grabbed) {
  const wasSelected = state.selection.has(grabbed.id);
  if (!wasSelected) select(extendsSelection(press) ? [...selectedEvents(), grabbed] : [grabbed]);
  focusEvent(grabbed.id, { preventScroll: true });
  const { edge } = press.target.dataset;
  const [ids, events, origin] = [state.selection, selectedEvents(), timeAt(press.clientX)];
  const snap = snapper(ids);
  const { top } = layout().places.get(grabbed.id);
  let change;
  followAlong(press, {
    move(pointer) {
      const seconds = snap(edge ? [grabbed[edge]] : [grabbed.start, grabbed.end], timeAt(pointer.clientX) - origin, pointer);
      change = edge ? trimmed(edge, seconds) : moved(events, seconds);
      const now = { ...grabbed, ...change(grabbed) };
      if (edge) for (const event of events) showShape(event.id, { ...event, ...change(event) });
      else carry(ids, now.start - grabbed.start);
      showEdge(now[edge ?? "start"], top, spanText(now));
    },
    finish() {
      putDown();
      for (const event of events) showShape(event.id, event);
    },
    drop: () => editEvents(ids, change),
    click() {
      if (!extendsSelection(press)) select([grabbed]);
      else if (wasSelected) select(events.filter((event) => event.id !== grabbed.id));
    },
  });
}

function dragFade(press, event) {
  const { fade } = press.target.dataset;
  const [edge, inwards] = fade === "fade_in" ? [event.start, 1] : [event.end, -1];
  const [origin, { top }] = [timeAt(press.clientX), layout().places.get(event.id)];
  let seconds;
  followAlong(press, {
    move(pointer) {
      const wanted = Math.round(100 * (event[fade] + inwards * (timeAt(pointer.clientX) - origin))) / 100;
      seconds = tidy(clamp(wanted, 0, event.end - event.start));
      showShape(event.id, { ...event, [fade]: seconds });
      showEdge(edge + inwards * seconds, top, `${inwards > 0 ? "Fade in" : "Fade out"} ${inSeconds(seconds)}`);
    },
    finish: () => showShape(event.id, event),
    drop: () => editEvents(new Set([event.id]), () => ({ [fade]: seconds })),
  });
}

/** In a lane this makes another event of that sound; below the lanes, a new sound. */
function drawNewEvent(press) {
  const snap = snapper();
  const timeOf = (pointer) => tidy(clamp(snap([0], timeAt(pointer.clientX), pointer), 0, setup.limits.duration));
  const [origin, y] = [timeOf(press), yAt(press)];
  const text = laneAt(y)?.text ?? "";
  const top = Math.min(Math.floor(y / ROW) * ROW, layout().height) + EVENT_INSET;
  let span;
  followAlong(press, {
    move(pointer) {
      span = ordered(origin, timeOf(pointer));
      showMarquee(span, top, EVENT_HEIGHT);
      showEdge(timeOf(pointer), top, spanText(span));
    },
    drop() {
      if (span.end - span.start < SHORTEST) return;
      const event = newEvent({ text, ...span });
      addEvents([event]);
      if (text) focusEvent(event.id, { preventScroll: true });
      else rename(event.id);
    },
    click() {
      select([]);
      seek(origin);
    },
  });
}

function dragMarquee(press) {
  const [before, originTime, originY] = [selectedEvents(), timeAt(press.clientX), yAt(press)];
  const { places } = layout();
  followAlong(press, {
    move(pointer) {
      const [span, rows] = [ordered(originTime, timeAt(pointer.clientX)), ordered(originY, yAt(pointer))];
      showMarquee(span, rows.start, rows.end - rows.start);
      const touches = ({ id, start, end }) =>
        start < span.end && end > span.start && places.get(id)?.top < rows.end && places.get(id).top + EVENT_HEIGHT > rows.start;
      select([...before, ...state.scene.events.filter(touches)]);
    },
    cancel: () => select(before),
  });
}

$("lanes").addEventListener("pointerdown", (press) => {
  if (!isMainPress(press) || press.target.matches(".rename")) return;
  commitTyping();
  const event = eventUnder(press.target);
  if (press.target.dataset.fade) dragFade(press, event);
  else if (event) dragEvent(press, event);
  else if (extendsSelection(press)) dragMarquee(press);
  else drawNewEvent(press);
});

$("lanes").addEventListener("dblclick", (click) => {
  const event = eventUnder(click.target);
  if (event) rename(event.id);
});
