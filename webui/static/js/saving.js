// Keeps the work across reloads. Each tab has its own copy, and a new tab starts from the latest.

import { isOnServer } from "./api.js";
import { commitTyping } from "./dom.js";
import { report } from "./problems.js";
import { state, update, watch } from "./store.js";

const NAME = "cueline-1";
// The language model's switch is left out, so that nothing is sent until it is turned on again.
const KEPT = ["scene", "prompt", "promptIsNew", "seed", "settings", "model", "snap", "theme"];

let wholeTake = null;

function save() {
  if (!state.take || state.take.whole) wholeTake = state.take;
  const text = JSON.stringify({ ...Object.fromEntries(KEPT.map((name) => [name, state[name]])), take: wholeTake });
  try {
    sessionStorage.setItem(NAME, text);
    localStorage.setItem(NAME, text);
  } catch {
    report(new Error("This browser will not store the scene, so a reload would lose it. Export it to keep it."), "file");
  }
}

function load() {
  try {
    return JSON.parse(sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME)) ?? {};
  } catch {
    return {}; // storage is blocked, which `save` reports
  }
}

export async function restore() {
  const { take, ...rest } = load();
  update({ ...rest, take: take && (await isOnServer(take.key)) ? take : null });
  watch([...KEPT, "take"], save);
  addEventListener("beforeunload", commitTyping);
}
