// The plan under the lanes, which follows every edit.

import { post } from "./api.js";
import { $, element, setVariables } from "./dom.js";
import { inSeconds } from "./numbers.js";
import { recipe, state, update, watch, withoutReferences } from "./store.js";

let asking = false;

/** An unnamed event is not yet a sound. */
const namedPart = (scene) => ({ ...scene, events: scene.events.filter((event) => event.text) });

/** One question at a time, always about the latest scene. */
async function refresh() {
  if (asking) return;
  asking = true;
  while (state.plan?.recipe !== recipe()) {
    const [asked, scene] = [recipe(), withoutReferences(namedPart(state.scene))];
    let plan = { windows: [], notes: [] };
    if (scene.caption || scene.events.length) {
      const question = { scene, llm: state.llm, model: state.model?.name };
      plan = await post("plan", question).catch((problem) => ({ windows: [], notes: [problem.message] }));
    }
    if (state.plan?.recipe !== recipe()) update({ plan: { ...plan, recipe: asked } });
  }
  asking = false;
}

function windowNode({ start, end, caption }) {
  const text = caption || "quiet";
  const title = `${inSeconds(start)} to ${inSeconds(end)}: ${text}`;
  const node = element("li", { title, ariaLabel: title, className: caption ? "" : "quiet" }, element("span", {}, text));
  return setVariables(node, { start, end });
}

watch(["plan"], () => {
  $("windows").replaceChildren(...(state.plan?.windows ?? []).map(windowNode));
});

watch(["plan", "scene", "settings", "llm", "model"], () => {
  $("windows").classList.toggle("outdated", state.plan?.recipe !== recipe());
  refresh();
});
