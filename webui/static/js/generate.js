// Generating a take from a snapshot of the scene, which can be edited meanwhile.

import { Problem } from "./api.js";
import { $, commitTyping } from "./dom.js";
import { counted } from "./numbers.js";
import { contextFor } from "./player.js";
import { report } from "./problems.js";
import { readPrompt } from "./prompt.js";
import { runJob } from "./queue.js";
import { withServerKeys } from "./recordings.js";
import { modelInUse, recipe, state, update } from "./store.js";
import { pause, play } from "./transport.js";

let running = null; // { stop, done }

/** Runs `work` as the page's one job, in place of any that is under way. */
function startJob(place, work) {
  commitTyping();
  contextFor(modelInUse().rate); // a browser may let sound start only during the user's own gesture
  const [before, stop] = [running, new AbortController()];
  before?.stop.abort();
  async function run() {
    await before?.done;
    update({ problem: null, message: "" });
    try {
      stop.signal.throwIfAborted();
      await work(stop.signal);
    } catch (error) {
      if (stop.signal.aborted) update({ message: "Cancelled." });
      else report(error, place);
    }
    update({ job: null });
  }
  running = { stop, done: run() };
}

export const generate = () =>
  startJob("render", async (signal) => {
    const isEmpty = !state.scene.events.length && !state.scene.caption;
    if (state.promptIsNew || (isEmpty && state.prompt.trim())) await readPrompt(signal);
    await render(signal);
  });

export function generateExample(text) {
  if (!state.promptIsNew) update({ prompt: text }); // words that were typed and never used are not thrown away
  startJob("render", async (signal) => {
    await readPrompt(signal, text);
    await render(signal);
  });
}

function timeLeft(first, fraction) {
  const seconds = (((performance.now() - first.time) / 1000) * (1 - fraction)) / (fraction - first.fraction);
  if (!Number.isFinite(seconds)) return "";
  return seconds < 90 ? `, about ${Math.ceil(seconds)} s left` : `, about ${counted(Math.round(seconds / 60), "minute")} left`;
}

/** Where each reference will be heard, by the id of its event, for showing it beside the result. */
function styledStretches(scene) {
  const owners = [{ ...scene, id: "scene", start: 0, end: scene.duration }, ...scene.events].filter((owner) => owner.reference);
  return Object.fromEntries(owners.map(({ id, start, end, reference }) => [id, { start, end, recording: reference.id }]));
}

async function render(signal) {
  const { scene, seed, settings, llm, model, take: previous } = state;
  const [made, styled] = [recipe(), styledStretches(scene)];
  update({ job: { label: "Starting…" } });
  const input = JSON.stringify({ scene: await withServerKeys(scene), seed: seed || null, settings, llm, model: model?.name });
  signal.throwIfAborted();
  let first;
  try {
    for await (const { ahead, detail, plan, take, fraction, ...cause } of runJob("page_render", input, signal)) {
      if (detail) throw new Problem(detail, cause);
      if (ahead !== undefined) update({ job: { label: ahead ? `Waiting behind ${counted(ahead, "other scene")}…` : "Starting…" } });
      if (plan && made === recipe()) update({ plan: { ...plan, recipe: made } });
      if (!take) continue;
      first ??= { time: performance.now(), fraction };
      update({ job: { label: `Generating: ${Math.floor(100 * fraction)}%${timeLeft(first, fraction)}`, fraction } });
      if (!take.ready) continue;
      const isFirstAudio = state.take?.key !== take.key;
      update({ take: { ...take, recipe: made, styled, whole: fraction === 1 } });
      if (isFirstAudio) play(0);
    }
  } finally {
    if (state.take && !state.take.whole) {
      pause();
      update({ take: previous });
    }
  }
}

// Cancel takes Generate's place, so the second half of a double click must not count.
$("cancel").addEventListener("click", (click) => click.detail < 2 && running.stop.abort());
$("place").addEventListener("click", () => startJob("prompt", readPrompt));
$("prompt").addEventListener("keydown", (key) => {
  if (key.key !== "Enter" || key.shiftKey || key.isComposing) return;
  key.preventDefault();
  generate();
});
