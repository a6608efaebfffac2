// The delivery dialog: which files, and in what form.

import { Problem, send } from "./api.js";
import { offerFrameRates } from "./clock.js";
import { $, element, saveReply } from "./dom.js";
import { attempt } from "./problems.js";
import { soundOf } from "./recordings.js";
import { isStale, state, update } from "./store.js";
import { onServer } from "./takes.js";
import { ZERO, faultInStart, frameNumber } from "./timecode.js";

const AUDIO = { wav: "WAV", flac: "FLAC", mp3: "MP3", opus: "Opus" };
const FORMATS = {
  mix: AUDIO,
  stems: { wav: "WAV", flac: "FLAC" },
  "one-shots": AUDIO,
  video: { mov: "MOV, PCM sound", mp4: "MP4, AAC sound", mkv: "MKV, FLAC sound", webm: "WebM, Opus sound" },
  spectrogram: { png: "PNG" },
};
const DEPTHS = { wav: ["16", "24", "float"], mov: ["16", "24", "float"], flac: ["16", "24"], mkv: ["16", "24"] };
const ALWAYS_48_KHZ = ["opus", "webm"];

const form = $("delivery-form");
const fields = form.elements;
let variations = null; // the takes to export as one-shots, if not the events of the take in hand

/** Why each kind of file cannot be made now, if it cannot. */
function obstacles() {
  const isStems = state.take?.made.scene.mix === "stems";
  const elsewhere = variations && "Not for variations.";
  return {
    mix: elsewhere,
    stems: elsewhere || (!isStems && "Needs a take made with stems."),
    "one-shots": !variations && !(isStems && state.take.made.scene.events.length) && "Needs stems, or variations.",
    video: elsewhere || (!state.video && "Needs a video, from the Picture tab."),
    spectrogram: elsewhere,
  };
}

function offerFormats() {
  const what = fields.what.value;
  const formats = FORMATS[what];
  const wanted = what === "video" ? state.video.name.split(".").pop().toLowerCase() : state.delivery.format;
  fields.format.replaceChildren(...Object.entries(formats).map(([value, title]) => element("option", { value }, title)));
  if (Object.hasOwn(formats, wanted)) fields.format.value = wanted;
}

function offerOptions() {
  const [what, format] = [fields.what.value, fields.format.value];
  const depths = DEPTHS[format] ?? [];
  for (const option of fields.depth.options) option.disabled = !depths.includes(option.value);
  if (depths.length && !depths.includes(fields.depth.value)) fields.depth.value = "24";
  fields.depth.disabled = !depths.length;
  if (fields.rate.disabled) fields.rate.value = state.delivery.rate;
  fields.rate.disabled = ALWAYS_48_KHZ.includes(format);
  if (fields.rate.disabled) fields.rate.value = "48000";
  $("delivery-sound").hidden = what === "spectrogram";
  $("delivery-place").hidden = !["mix", "stems"].includes(what) || !depths.length;
}

export function deliver(takes = null) {
  variations = takes;
  const reasons = obstacles();
  for (const choice of fields.what) {
    const help = choice.parentElement.querySelector("small");
    help.dataset.usual ??= help.textContent;
    help.textContent = reasons[choice.value] || help.dataset.usual;
    choice.disabled = Boolean(reasons[choice.value]);
    choice.parentElement.hidden = Boolean(variations) && choice.disabled;
  }
  fields.what.value = variations ? "one-shots" : "mix";
  for (const name of ["depth", "rate", "loudness"]) fields[name].value = state.delivery[name];
  $("delivery-title").textContent = variations ? `Deliver the variations of ${state.variations.name}` : `Deliver take ${state.take.number}`;
  $("delivery-notes").textContent = !variations && isStale() ? "This take is older than the timeline." : "";
  $("delivery-start").value = state.timecode.start;
  offerFrameRates($("delivery-fps"));
  offerFormats();
  offerOptions();
  update({ problem: null });
  $("delivery-dialog").showModal();
}

/** The start also becomes the timeline's. */
function chosenPlace() {
  if ($("delivery-place").hidden) return {};
  const place = { start: $("delivery-start").value.trim() || ZERO, fps: Number($("delivery-fps").value) };
  if (faultInStart(place)) throw new Problem(faultInStart(place));
  update({ timecode: { ...state.timecode, ...place } });
  return frameNumber(place.start) ? place : {};
}

function chosenDelivery() {
  const { depth, rate, loudness } = fields;
  if ($("delivery-sound").hidden) return {};
  if (!loudness.validity.valid) throw new Problem("A loudness goes from −60 to −5 LUFS.");
  return {
    depth: depth.disabled ? 24 : Number(depth.value) || depth.value,
    rate: Number(rate.value) || null,
    loudness: loudness.value === "" ? null : loudness.valueAsNumber,
    ...chosenPlace(),
  };
}

async function download() {
  const [what, format, delivery] = [fields.what.value, fields.format.value, chosenDelivery()];
  const chosen = [fields.depth, fields.rate, fields.loudness].filter((field) => !field.disabled);
  const remembered = Object.fromEntries(chosen.map(({ name, value }) => [name, value]));
  update({ delivery: { ...state.delivery, ...remembered, ...(Object.hasOwn(AUDIO, format) ? { format } : {}) } });
  const takes = await Promise.all((variations ?? [state.take]).map(onServer));
  const [take] = takes;
  const order = { what, format, delivery, take: take.key };
  if (what === "video") Object.assign(order, { video: (await soundOf(state.video)).key, video_name: state.video.name });
  if (variations) order.shots = takes.map(({ key, base, clip }) => (clip ? [base, clip.index] : [key, null]));
  else if (what === "one-shots") order.shots = take.made.scene.events.map((_, index) => [take.key, index]);
  const reply = await send("api/deliver", order);
  const title = variations ? "variations" : `take ${take.number}`;
  const name = `${state.projectName} ${title}${["stems", "one-shots"].includes(what) ? ` ${what}.zip` : `.${format}`}`;
  await saveReply(reply, name);
  const notes = JSON.parse(reply.headers.get("Cueline-Notes"));
  $("delivery-notes").textContent = notes.join(" ");
  update({ message: `Delivered ${name}` });
  if (!notes.length) $("delivery-dialog").close();
}

form.addEventListener("change", ({ target }) => {
  if (target.name === "what") offerFormats();
  offerOptions();
});

form.addEventListener("submit", async (submit) => {
  submit.preventDefault();
  const button = $("delivery-go");
  if (button.ariaBusy === "true") return;
  [button.ariaBusy, button.textContent] = ["true", "Preparing…"];
  await attempt("delivery", download);
  [button.ariaBusy, button.textContent] = ["false", "Download"];
});
