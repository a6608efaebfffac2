// Keeps the work across reloads. Each tab has its own copy, and a new tab starts from the latest.

import { commitTyping } from "./dom.js";
import { report } from "./problems.js";
import { state, update, watch } from "./store.js";
import { onServer } from "./takes.js";

const WORK = "cueline-work-1";
const TAKES = "cueline-takes-1"; // apart, since it is larger and changes less often
// The language model's switch is left out, so that nothing is sent until it is turned on again.
const KEPT = [
  ...["scene", "prompt", "promptIsNew", "seed", "settings", "model", "snap", "theme"],
  ...["variations", "video", "guide", "timecode", "delivery", "projectName", "range", "drafts"],
];

let takeId;

/** False if there is no room, or storage is blocked. */
function store(name, value) {
  try {
    const text = JSON.stringify(value);
    sessionStorage.setItem(name, text);
    localStorage.setItem(name, text);
    return true;
  } catch {
    return false;
  }
}

function load(name) {
  try {
    return JSON.parse(sessionStorage.getItem(name) ?? localStorage.getItem(name));
  } catch {
    return null; // storage is blocked, which `saveWork` reports
  }
}

/** Where there is no room for all the takes, the one in hand and the kept ones come first. */
function saveTakes() {
  const inHand = (take) => take.id === takeId;
  const choices = [() => true, (take) => take.kept || inHand(take), inHand, () => false];
  choices.some((isWanted) => store(TAKES, state.takes.filter(isWanted)));
}

function saveWork() {
  if (state.take?.whole !== false) takeId = state.take?.id;
  const work = { ...Object.fromEntries(KEPT.map((name) => [name, state[name]])), takeId };
  if (store(WORK, work)) return;
  store(TAKES, []);
  if (store(WORK, work)) saveTakes();
  else report(new Error("This browser will not store the scene, so a reload would lose it. Save it as a project."), "file");
}

export async function restore() {
  const { takeId: id, ...work } = load(WORK) ?? {};
  update({ ...work, takes: load(TAKES) ?? [] });
  const take = state.takes.find((each) => each.id === id);
  if (take) update({ take: await onServer(take).catch((error) => (error.status === 404 ? null : take)) });
  watch([...KEPT, "take"], saveWork);
  watch(["takes"], saveTakes);
  addEventListener("beforeunload", commitTyping);
}
