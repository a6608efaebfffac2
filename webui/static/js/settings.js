// The language model's switch, and the sampler's settings, whose fields come from the engine's own schema.

import { Problem, setup } from "./api.js";
import { $, element, onCommit, show } from "./dom.js";
import { report } from "./problems.js";
import { state, update, watch } from "./store.js";

const LABELS = {
  timing: "Timing control",
  layers: "Layers",
  alpha: "Scene caption, α",
  beta: "Window focus, β",
  consistency: "Consistency, λ",
  composition: "Overlaps",
  restyle: "Restyle by",
};

function addSetting(name, schema) {
  const label = LABELS[name] ?? schema.title;
  const { type, minimum: min, maximum: max, enum: choices } = schema.anyOf?.[0] ?? schema;
  const field = choices
    ? element("select", {}, ...choices.map((choice) => element("option", {}, choice)))
    : element("input", { type: "number", min, max, step: type === "integer" ? 1 : 0.05, placeholder: "Automatic" });
  $("settings").append(element("label", {}, label, field));
  onCommit(field, (value) => {
    const { [name]: _, ...others } = state.settings;
    if (value === "" || value === schema.default) update({ settings: others, problem: null });
    else if (value < min || value > max) report(new Problem(`${label} goes from ${min} to ${max}.`), "settings");
    else update({ settings: { ...others, [name]: value }, problem: null });
  });
  watch(["settings"], () => show(field, state.settings[name] ?? schema.default ?? ""));
}

for (const [name, schema] of Object.entries(setup.settings)) addSetting(name, schema);
$("reset-settings").addEventListener("click", () => update({ settings: {}, problem: null }));

$("llm").disabled = !setup.llm;
$("llm-help").textContent = setup.llm
  ? `When on, the scene's text is sent to ${setup.llm}, which reads stories and writes the captions. Audio is never sent.`
  : "None is set up on this server, so scenes are planned by rule and no text is sent elsewhere.";
$("llm").addEventListener("change", () => update({ llm: $("llm").checked }));
watch(["llm"], () => ($("llm").checked = state.llm));
