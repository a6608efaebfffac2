// Rendering a snapshot of the scene, which can be edited meanwhile.

import { Problem, isOnServer } from "./api.js";
import { useTake } from "./edits.js";
import { counted } from "./numbers.js";
import { runJob } from "./queue.js";
import { asked, recipe, state, takeById, update } from "./store.js";
import { asRequest, remember } from "./takes.js";
import { pause, play, position } from "./transport.js";

const HEAD_START = 4; // seconds of a new take that must be ready before it replaces one that is playing

function timeLeft(first, fraction) {
  const seconds = (((performance.now() - first.time) / 1000) * (1 - fraction)) / (fraction - first.fraction);
  if (!Number.isFinite(seconds)) return "";
  return seconds < 90 ? `, about ${Math.ceil(seconds)} s left` : `, about ${counted(Math.round(seconds / 60), "minute")} left`;
}

/**
 * Yields the server's reports of takes, and shows the progress.
 * `previous` is a take to change, `redo` an event's index or [start, end], and `scene` what to send in place of the timeline.
 */
export async function* takesFrom(signal, { previous, scene = state.scene, ...options }) {
  const made = asked();
  update({ job: { label: "Starting…" } });
  if (previous && !(await isOnServer(previous.base))) {
    update({ take: null });
    throw new Problem("The server no longer has the take to change. Generate makes a wholly new one.");
  }
  const input = JSON.stringify({ ...(await asRequest({ ...made, scene })), previous: previous?.base, ...options });
  signal.throwIfAborted();
  let first;
  for await (const { place, event, detail, waiting, plan, fraction, ...report } of runJob("page_render", input, signal)) {
    if (detail) throw new Problem(detail, { place, event });
    if (waiting !== undefined) update({ job: { label: waiting ? `Waiting: number ${waiting} in the queue` : "Starting…" } });
    if (plan && recipe(made) === recipe()) update({ plan: { ...plan, recipe: recipe(made) } });
    if (!report.take) continue;
    first ??= { time: performance.now(), fraction };
    update({ job: { label: `Generating: ${Math.floor(100 * fraction)}%${timeLeft(first, fraction)}`, fraction } });
    yield { ...report, take: { ...report.take, made } };
  }
}

/** Makes one take, and plays it from `cue` as soon as it can. A change to a take that is playing lets it play on. */
export async function render(signal, { label, cue = 0, isStep, ...options }) {
  const [before, askedSeed] = [state.take, state.seed];
  let isHeard = false;
  try {
    for await (const { take, whole } of takesFrom(signal, options)) {
      const playsOn = state.playing && options.previous;
      if (whole) {
        const isSameScene = before && recipe(before.made) === recipe(take.made);
        useTake(remember({ ...take, label, askedSeed }), { from: before, isStep: isStep || isSameScene });
      } else if (isHeard || take.ready > (playsOn ? (position() + HEAD_START) * take.rate : 0)) update({ take: { ...take, askedSeed, whole: false } });
      else continue;
      if (!isHeard && !playsOn) play(cue);
      isHeard = true;
    }
  } finally {
    if (state.take && !state.take.whole) {
      pause();
      update({ take: takeById(before?.id) ?? null });
    }
  }
}
