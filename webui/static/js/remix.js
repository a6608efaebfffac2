// With stems, the audio follows every edit that needs no sampling.

import { report } from "./problems.js";
import { asked, recipe, state, update, watch } from "./store.js";
import { changeTake, remember, remixOf } from "./takes.js";

let tried = null;
let following = null;

/** Settles when no remix is under way. */
export const remixesDone = () => following;

const attemptName = () => `${state.take.base} ${recipe()}`;

function mayRemix() {
  const { take, scene } = state;
  if (!take?.whole || scene.mix !== "stems" || take.made.scene.mix !== "stems" || take.made.model !== asked().model) return false;
  const isComplete = (scene.events.length > 0 || scene.caption) && scene.events.every((event) => event.text);
  return Boolean(isComplete) && recipe(take.made) !== recipe() && tried !== attemptName();
}

/** One at a time, always of the latest scene. */
async function follow() {
  update({ remixing: true });
  while (mayRemix()) {
    const [take, made, name] = [state.take, asked(), attemptName()];
    const sound = await remixOf(take, made).catch((error) => report(error, "render"));
    tried = sound ? null : name;
    if (!sound || state.take?.id !== take.id) continue;
    const { kept, base, askedSeed, number } = state.take; // a kept take stays as it is
    if (kept) update({ take: remember({ ...sound, made, base, askedSeed, label: `Remix of take ${number}` }) });
    else changeTake(take.id, { ...sound, made });
  }
  update({ remixing: false });
}

watch(["scene", "take", "settings", "model"], () => {
  if (!state.remixing && mayRemix()) following = follow();
});
