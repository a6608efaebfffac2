// Timeline files in and out.

import { send, setup, upload } from "./api.js";
import { $, element, onChooseFile, saveReply } from "./dom.js";
import { replaceScene } from "./edits.js";
import { asClock, counted } from "./numbers.js";
import { attempt } from "./problems.js";
import { openProject } from "./project.js";
import { state, update, withoutReferences } from "./store.js";
import { fit } from "./view.js";

/** Asks which clip and whether to shift. Gives null if the user backs out. */
async function ask(file, { clips = [], lateStart }) {
  const dialog = $("import-dialog");
  $("import-title").textContent = `Import ${file.name}`;
  $("import-summary").textContent = lateStart
    ? `Its first label is at ${asClock(lateStart)}.`
    : `It holds ${counted(clips.length, "clip")}. Which one is your scene?`;
  $("clip-choice").hidden = !clips.length;
  $("clip").replaceChildren();
  for (const clip of clips) $("clip").append(element("option", { value: clip }, clip));
  $("shift").checked = Boolean(lateStart);
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  return dialog.returnValue ? { shift: $("shift").checked, ...(clips.length ? { clip: $("clip").value } : {}) } : null;
}

const importFile = (file) =>
  attempt("file", async () => {
    let reply = await upload("timeline", file);
    if (reply.clips || reply.lateStart) {
      const choice = await ask(file, reply);
      if (!choice) return;
      reply = await upload("timeline", file, choice);
    }
    replaceScene(reply.scene);
    const unnamed = state.scene.events.filter((event) => !event.text).length;
    const notes = [...reply.notes, ...(unnamed ? [`${counted(unnamed, "label")} had no name. Double-click to name, or delete.`] : [])];
    update({ reading: { notes, scene: state.scene }, message: `Imported ${counted(state.scene.events.length, "event")}.` });
    fit();
  });

const exportAs = ({ name, ending }) =>
  attempt("file", async () => {
    const { scene } = state;
    await saveReply(await send(`api/export/${name}`, withoutReferences(scene)), `${state.projectName}${ending}`);
    if ([scene, ...scene.events].some((owner) => owner.reference)) update({ message: "Exported without the references." });
  });

export const openFile = (file) => (/\.cueline$/i.test(file.name) ? openProject(file) : importFile(file));

onChooseFile($("open"), $("open-file"), openFile);
for (const format of setup.formats) {
  $("export-formats").append(element("button", { onclick: () => exportAs(format) }, `${format.title} (${format.ending})`));
}
