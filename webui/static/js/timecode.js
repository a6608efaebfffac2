// Timecode. As in the engine, a semicolon in the start means drop-frame counting.

import { Problem } from "./api.js";
import { asClock, inSeconds } from "./numbers.js";
import { state } from "./store.js";

export const FRAME_RATES = [24000 / 1001, 24, 25, 30000 / 1001, 30, 48, 50, 60000 / 1001, 60];

export const ZERO = "00:00:00:00";

const SHAPE = /^(\d{1,2}):(\d\d):(\d\d)[:;](\d{2,3})$/;

export const canDrop = (fps) => !Number.isInteger(fps) && Math.round(fps) % 30 === 0;

/** Labels in a second, and those skipped at each minute but every tenth. */
function counting({ fps, start }) {
  const nominal = Math.round(fps);
  return { nominal, skipped: start.includes(";") && canDrop(fps) ? nominal / 15 : 0 };
}

/** The number of the frame that `text` labels, or null if it labels none. */
export function frameNumber(text, timecode = state.timecode) {
  const { nominal, skipped } = counting(timecode);
  const [hours, minutes, seconds, frames] = SHAPE.exec(text)?.slice(1).map(Number) ?? [];
  if (!(hours < 24 && minutes < 60 && seconds < 60 && frames < nominal)) return null;
  if (seconds === 0 && minutes % 10 && frames < skipped) return null;
  const allMinutes = 60 * hours + minutes;
  return (60 * allMinutes + seconds) * nominal + frames - skipped * (allMinutes - Math.floor(allMinutes / 10));
}

/** The frame on show at a time. The margin makes up for times that were rounded to a microsecond. */
export const frameAt = (seconds, fps = state.timecode.fps) => Math.floor(seconds * fps + 1e-3);

export function asTimecode(seconds) {
  const { nominal, skipped } = counting(state.timecode);
  let label = frameNumber(state.timecode.start) + frameAt(seconds);
  const [minute, tenMinutes] = [60 * nominal - skipped, 600 * nominal - 9 * skipped];
  label += skipped * (9 * Math.floor(label / tenMinutes) + Math.max(0, Math.floor(((label % tenMinutes) - skipped) / minute)));
  const whole = Math.floor(label / nominal);
  const [hh, mm, ss, ff] = [Math.floor(whole / 3600) % 24, Math.floor(whole / 60) % 60, whole % 60, label % nominal].map((part) =>
    String(part).padStart(2, "0"),
  );
  return `${hh}:${mm}:${ss}${skipped ? ";" : ":"}${ff}`;
}

/** Seconds into the scene, or null. */
export function fromTimecode(text) {
  const frame = frameNumber(text);
  return frame === null ? null : (frame - frameNumber(state.timecode.start)) / state.timecode.fps;
}

/** Each timecode in a description becomes a time in seconds. */
export const timecodesAsSeconds = (text) =>
  text.replace(/(?<![\d:])\d\d?:\d\d:\d\d[:;]\d{2,3}(?!:?\d)/g, (label) => {
    const seconds = fromTimecode(label);
    if (seconds !== null && seconds >= 0) return `${seconds.toFixed(6)}s`;
    throw new Problem(`${label} is not a frame of this scene, which starts at ${state.timecode.start}.`, { place: "prompt" });
  });

/** What is wrong with a timecode's start, if anything. */
export function faultInStart(timecode) {
  if (timecode.start.includes(";") && !canDrop(timecode.fps)) return "Drop-frame timecode (;) needs 29.97 or 59.94 frames a second.";
  if (frameNumber(timecode.start, timecode) !== null) return null;
  return `Give a timecode that exists at ${Number(timecode.fps.toFixed(3))} frames a second, such as 01:00:00:00.`;
}

export const asTime = (seconds) => (state.timecode.shown ? asTimecode(seconds) : asClock(seconds));

export const asMoment = (seconds) => (state.timecode.shown ? asTimecode(seconds) : inSeconds(seconds));
