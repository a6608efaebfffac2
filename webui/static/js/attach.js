// The ways to attach a reference: a file, the microphone, an example, or a drop.

import { Problem, request, setup } from "./api.js";
import { $, commitTyping, element, onChooseFile } from "./dom.js";
import { editEvents, editScene } from "./edits.js";
import { eventUnder, nodeOf } from "./events.js";
import { openFile } from "./files.js";
import { loadGuide } from "./guide.js";
import { loadVideo } from "./picture.js";
import { attempt } from "./problems.js";
import { addRecording } from "./recordings.js";
import { state, update } from "./store.js";

const LONGEST_RECORDING = 60_000; // milliseconds

/** Gives the events in `ids` a reference, or with no ids the scene. */
export function setReference(ids, reference) {
  if (ids.size) editEvents(ids, () => ({ reference }));
  else editScene({ reference });
}

/** `file` may be a promise. The owner is fixed now, since the selection may change before it arrives. */
function attach(file, ids = state.selection) {
  return attempt("reference", async () => {
    const chosen = await file;
    update({ message: `Reading ${chosen.name}…` });
    setReference(ids, await addRecording(chosen).finally(() => update({ message: "" })));
  });
}

onChooseFile($("reference-upload"), $("reference-file"), attach);

const examples = $("reference-examples");
examples.hidden = !setup.references.length;
examples.append(...setup.references.map((name) => element("option", { value: name }, name.replace(/\.\w+$/, "").replace(/[-_]/g, " "))));
examples.addEventListener("change", () => {
  const name = examples.value;
  examples.value = "";
  attach(request(`page/references/${encodeURIComponent(name)}`).then(async (reply) => new File([await reply.blob()], name)));
});

let recorder = null;

function showRecording(isOn) {
  $("record").ariaPressed = String(isOn);
  $("record").lastChild.textContent = isOn ? "Stop" : "Record";
}

async function openMicrophone() {
  // Processing meant for speech would remove the very sound that is wanted.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  try {
    return await navigator.mediaDevices.getUserMedia({ audio });
  } catch {
    throw new Problem("The microphone is not available. Allow it for this page, which must be on localhost or HTTPS.");
  }
}

async function record() {
  $("record").disabled = true;
  const stream = await openMicrophone().finally(() => ($("record").disabled = false));
  recorder = new MediaRecorder(stream);
  const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  const limit = setTimeout(() => recorder.stop(), LONGEST_RECORDING);
  recorder.start();
  showRecording(true);
  const data = await recorded;
  clearTimeout(limit);
  for (const track of stream.getTracks()) track.stop();
  recorder = null;
  showRecording(false);
  return new File([data], "Microphone recording");
}

$("record").addEventListener("click", () => (recorder ? recorder.stop() : attach(record())));

// A file dropped on an event or on the reference panel is a reference. Anywhere else it is a video, a guide, a project or a timeline.
let marked = null;

function mark(node) {
  marked?.classList.remove("drop-target");
  marked = node;
  marked?.classList.add("drop-target");
}

document.addEventListener("dragover", (drag) => {
  if (!drag.dataTransfer.types.includes("Files")) return;
  drag.preventDefault();
  mark(nodeOf(eventUnder(drag.target)?.id) ?? drag.target.closest?.("#reference-panel, #guide-row, #guide-panel"));
});
document.addEventListener("dragleave", () => mark(null));
document.addEventListener("drop", (drop) => {
  const [file] = drop.dataTransfer.files;
  if (!file) return;
  drop.preventDefault();
  mark(null);
  commitTyping();
  const event = eventUnder(drop.target);
  if (event && !state.selection.has(event.id)) update({ selection: new Set([event.id]) });
  if (event || drop.target.closest?.("#reference-panel")) attach(file);
  else if (file.type.startsWith("video/")) loadVideo(file);
  else if (drop.target.closest?.("#guide-row, #guide-panel")) loadGuide(file);
  else openFile(file);
});
