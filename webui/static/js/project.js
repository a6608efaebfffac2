// Saving and opening .cueline projects.

import { request, send, upload } from "./api.js";
import { saveReply } from "./dom.js";
import { useTake } from "./edits.js";
import { laneOf } from "./lanes.js";
import { counted, newId } from "./numbers.js";
import { attempt } from "./problems.js";
import { addRecording, soundOf, withServerKeys } from "./recordings.js";
import { asked, modelInUse, state, update } from "./store.js";
import { asRequest, onServer, remember } from "./takes.js";
import { faultInStart } from "./timecode.js";
import { fit } from "./view.js";

/** Shows `message` while `work` runs. */
function busy(message, work) {
  return attempt("file", async () => {
    update({ message });
    try {
      await work();
    } finally {
      if (state.message === message) update({ message: "" });
    }
  });
}

const isOfThisProject = (scene) => scene.project === state.scene.project;

/** This project's kept takes, and last the one in hand. One whose audio is gone is left out. */
async function takesToSave() {
  const inHand = state.take?.whole ? [state.take] : [];
  const kept = state.takes.filter((take) => take.kept && take.id !== state.take?.id);
  const own = kept.filter((take) => isOfThisProject(take.made.scene));
  const takes = [];
  for (const take of [...own, ...inHand]) takes.push(await onServer(take).catch((error) => (error.status === 404 ? null : Promise.reject(error))));
  return { takes: takes.filter(Boolean), lost: takes.filter((take) => !take).length, others: kept.length - own.length };
}

async function namesOfReferences(scenes) {
  const references = scenes.flatMap((scene) => [scene, ...scene.events]).flatMap((owner) => owner.reference ?? []);
  const names = {};
  for (const [, [reference]] of Map.groupBy(references, ({ id }) => id)) names[(await soundOf(reference)).key] = reference.name;
  return names;
}

export const saveProject = () =>
  busy("Saving…", async () => {
    const { prompt, timecode, video, guide, projectName } = state;
    const [made, { takes, lost, others }] = [asked(), await takesToSave()];
    const project = await asRequest(made);
    const drafts = state.drafts.filter(isOfThisProject);
    project.drafts = await Promise.all(drafts.map(withServerKeys));
    const names = await namesOfReferences([made.scene, ...drafts, ...takes.map((take) => take.made.scene)]);
    const media = [...new Set([video?.name, guide?.name].filter(Boolean))];
    const editor = { prompt, timecode, media, takes: takes.map(({ label, kept }) => ({ label, kept })) };
    const reply = await send("api/project", { ...project, takes: takes.map((take) => take.key), names, editor });
    await saveReply(reply, `${projectName}.cueline`);
    const remarks = [`Saved ${projectName}.cueline with ${counted(takes.length, "take")}.`];
    if (lost) remarks.push(`${counted(lost, "take")} had no audio left on the server.`);
    if (others) remarks.push(`Left out ${counted(others, "starred take")} from before New or Open.`);
    update({ message: remarks.join(" ") });
  });

/** Stores a project's recordings in the browser, and gives a function that makes each of its scenes the page's own. */
async function adopt(recordings) {
  const [wholes, project] = [new Map(), newId()];
  for (const { name, sound } of recordings) {
    const content = await (await request(`api/sounds/${sound.key}/recording`)).blob();
    wholes.set(sound.key, await addRecording(new File([content], name), sound));
  }
  function own(owner) {
    if (!owner.reference) return owner;
    const { key, ...part } = owner.reference;
    return { ...owner, reference: { ...wholes.get(key), ...part } };
  }
  return (scene) => own({ ...scene, project, events: scene.events.map(own), mute: scene.mute.map(laneOf), solo: scene.solo.map(laneOf) });
}

export const openProject = (file) =>
  busy(`Opening ${file.name}…`, async () => {
    const { scene, settings, takes, drafts, recordings, editor } = await upload("project", file, { model: modelInUse().name });
    const adopted = await adopt(recordings);
    const opened = takes.map(({ made, ...take }) => remember({ ...take, made: { ...made, scene: adopted(made.scene) } }));
    update({ drafts: [...state.drafts.filter(isOfThisProject), ...drafts.map(adopted)] }); // the last scene's stay, for Undo
    useTake(opened.at(-1) ?? null, { scene: adopted(scene), settings });
    const timecode = editor.timecode && !faultInStart(editor.timecode) ? editor.timecode : state.timecode;
    const missing = editor.media.filter((name) => name !== state.video?.name && name !== state.guide?.name);
    const notes = missing.map((name) => `${name} is not inside the project. Load it again in the Picture tab.`);
    const model = opened.at(-1)?.made.model ?? modelInUse().name;
    if (model !== modelInUse().name) notes.push(`This take was made by ${model}. Choose that model to change a part and keep the rest.`);
    update({
      timecode,
      prompt: state.promptIsNew ? state.prompt : editor.prompt,
      seed: "",
      variations: null,
      range: null,
      projectName: file.name.replace(/\.cueline$/i, "") || "scene",
      reading: { notes, scene: state.scene },
      message: `Opened ${file.name}. Undo brings the last scene back.`,
    });
    fit();
  });
