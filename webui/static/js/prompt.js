// The description, and turning it into events.

import { Problem, post } from "./api.js";
import { $, commitTyping } from "./dom.js";
import { replaceScene, reviseScene } from "./edits.js";
import { state, update, watch } from "./store.js";
import { timecodesAsSeconds } from "./timecode.js";
import { fit } from "./view.js";

/** Replaces the timeline with what is typed, or with an example. */
export async function readPrompt(signal, example) {
  const { prompt, promptDuration, scene, llm } = state;
  update({ job: { label: "Reading the description…" } });
  const text = example ?? (state.timecode.shown ? timecodesAsSeconds(prompt) : prompt);
  const reply = await post("describe", example ? { text } : { text, duration: promptDuration, llm }, signal);
  commitTyping();
  if (state.scene !== scene) {
    throw new Problem("You changed the timeline while the description was being read, so it was kept.", { place: "prompt" });
  }
  const waitingCaption = example || scene.events.length ? "" : scene.caption; // typed in before the description
  (example ? replaceScene : reviseScene)({ ...reply.scene, caption: reply.scene.caption || waitingCaption });
  update({ promptIsNew: state.prompt !== prompt, promptDuration: null, reading: { notes: reply.notes, scene: state.scene } });
  fit();
}

$("prompt").addEventListener("input", ({ target: { value } }) => update({ prompt: value, promptIsNew: value.trim() !== "" }));

watch(["prompt", "promptIsNew"], () => {
  if ($("prompt").value !== state.prompt) $("prompt").value = state.prompt;
  $("prompt").classList.toggle("read", !state.promptIsNew);
  $("place").disabled = !state.prompt.trim();
});
