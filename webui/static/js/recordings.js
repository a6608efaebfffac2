// References, guides and videos. The browser keeps each one, and sends it again if the server has dropped it.

import { Problem, isOnServer, upload } from "./api.js";
import { newId } from "./numbers.js";
import { modelInUse, state } from "./store.js";

const DAY = 24 * 3600 * 1000; // milliseconds

const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

let database;

/** Records are { id, kind, file, sound, used }, where `sound` is the server's description of its copy. */
async function records() {
  database ??= settled(
    Object.assign(indexedDB.open("cueline"), {
      onupgradeneeded: ({ target }) => target.result.createObjectStore("recordings", { keyPath: "id" }),
    }),
  );
  return (await database).transaction("recordings", "readwrite").objectStore("recordings");
}

/** A full disk fails the transaction, and not the request. */
async function keep(record) {
  const { transaction } = (await records()).put({ ...record, used: Date.now() });
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(new Problem(`This browser has no room to store ${record.file.name}.`));
  });
}

/** The server decodes it at the model's rate. `kind` is "reference", "guide" or "video". */
const send = (file, kind) => upload(kind, file, { model: modelInUse().name });

/** A video or a guide is large, so it goes sooner than a reference. */
export async function forgetOld() {
  const scenes = [state.scene, ...state.drafts, ...state.takes.map((take) => take.made.scene)];
  const owners = scenes.flatMap((scene) => [scene, ...scene.events]);
  const inUse = new Set([...owners.map((owner) => owner.reference?.id), state.video?.id, state.guide?.id]);
  for (const { id, kind, used } of await settled((await records()).getAll())) {
    if (!inUse.has(id) && Date.now() - used > (kind === "reference" ? 30 : 1) * DAY) (await records()).delete(id);
  }
}

/** Stores a file in the browser. `sound` is the server's copy, if it has one already. */
export async function keepFile(chosen, kind, sound) {
  const record = { id: newId(), kind, sound: sound ?? (await send(chosen, kind)) };
  const file = new File([await new Response(chosen.stream()).blob()], chosen.name); // a copy, which outlives the file on disk
  await keep({ ...record, file });
  return record;
}

/** Gives a reference to the whole of a file. */
export async function addRecording(chosen, serversCopy) {
  const { id, sound } = await keepFile(chosen, "reference", serversCopy);
  const duration = Math.floor((1000 * sound.ready) / sound.rate) / 1000;
  return { id, name: chosen.name, duration, strength: 1, start: 0, end: duration };
}

async function recordOf({ id, name }) {
  const record = await settled((await records()).get(id));
  if (!record) throw new Problem(`This browser no longer has ${name}. Load it again.`);
  return record;
}

export const fileOf = async (recording) => (await recordOf(recording)).file;

/** The server's description of a recording. */
export async function soundOf(recording) {
  const record = await recordOf(recording);
  const isUsable = record.sound.rate === modelInUse().rate && (await isOnServer(record.sound.key));
  if (!isUsable) record.sound = await send(record.file, record.kind);
  if (!isUsable || Date.now() - record.used > DAY / 24) await keep(record);
  return record.sound;
}

/** The scene as the server reads it. */
export async function withServerKeys(scene) {
  const sounds = new Map();
  async function keyed(owner) {
    const { reference } = owner;
    if (!reference) return owner;
    if (!sounds.has(reference.id)) sounds.set(reference.id, soundOf(reference));
    const { key } = await sounds.get(reference.id).catch((error) => {
      throw new Problem(error.message, { place: "reference", event: owner.id });
    });
    return { ...owner, reference: { ...reference, key } };
  }
  return keyed({ ...scene, events: await Promise.all(scene.events.map(keyed)) });
}
