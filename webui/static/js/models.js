// The model picker, and the name and terms of the model in use.

import { post, setup } from "./api.js";
import { $, element } from "./dom.js";
import { report } from "./problems.js";
import { modelInUse, state, update, watch } from "./store.js";

let latest = null;

/** The model in use changes only once the server has the new one ready. A later choice overrules an earlier one. */
export async function chooseModel(name) {
  latest?.abort();
  const { signal } = (latest = new AbortController());
  update({ loadingModel: name, problem: null });
  try {
    const model = await post("model", { model: name }, signal);
    update({ model, loadingModel: null, plan: state.plan && { ...state.plan, recipe: null } }); // its notes need a loaded model
  } catch (error) {
    if (signal.aborted) return;
    update({ loadingModel: null });
    if (!$("model-dialog").open) $("model-dialog").showModal();
    report(error, "model");
  }
}

const choices = setup.models.map((name) => element("button", { value: name, onclick: () => chooseModel(name) }, name));
$("model-choices").append(...choices);

watch(["model"], () => {
  const { name, terms, sounds } = modelInUse();
  for (const choice of choices) choice.ariaPressed = String(choice.value === name);
  $("model-name").textContent = $("model-title").textContent = `Model: ${name}`;
  $("model-terms").textContent = $("model-full-terms").textContent = terms;
  $("model-sounds").replaceChildren(...sounds.map((sound) => element("li", {}, sound)));
  $("known-sounds").replaceChildren(...sounds.map((value) => element("option", { value })));
});

watch(["loadingModel"], () => {
  const name = state.loadingModel;
  $("model").classList.toggle("loading", Boolean(name));
  for (const choice of choices) choice.classList.toggle("loading", choice.value === name);
  $("model-status").textContent = name ? `Loading ${name}… The first time, a download can take minutes. You can edit meanwhile.` : "";
});
