// Reference recordings. The browser keeps each one, and sends it again if the server has dropped it.

import { Problem, isOnServer, upload } from "./api.js";
import { newId } from "./numbers.js";
import { modelInUse, state } from "./store.js";

const KEPT_FOR = 30 * 24 * 3600 * 1000; // milliseconds since its last use

const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

let database;

/** Records are { id, file, sound, used }, where `sound` is the server's description of its copy. */
async function records() {
  database ??= settled(
    Object.assign(indexedDB.open("cueline"), {
      onupgradeneeded: ({ target }) => target.result.createObjectStore("recordings", { keyPath: "id" }),
    }),
  );
  return (await database).transaction("recordings", "readwrite").objectStore("recordings");
}

const keep = async (record) => settled((await records()).put({ ...record, used: Date.now() }));

/** The server makes its preview at the model's rate. */
const sendRecording = (file) => upload("reference", file, { model: modelInUse().name });

async function forgetOld() {
  const inUse = new Set([state.scene, ...state.scene.events].map((owner) => owner.reference?.id));
  for (const { id, used } of await settled((await records()).getAll())) {
    if (!inUse.has(id) && Date.now() - used > KEPT_FOR) (await records()).delete(id);
  }
}

/** Gives a reference to the whole of a file. */
export async function addRecording(chosen) {
  const sound = await sendRecording(chosen);
  const file = new File([await chosen.arrayBuffer()], chosen.name); // a copy, which outlives the file on disk
  const id = newId();
  await forgetOld();
  await keep({ id, file, sound });
  const duration = Math.floor((1000 * sound.ready) / sound.rate) / 1000;
  return { id, name: file.name, duration, strength: 1, start: 0, end: duration };
}

/** The server's description of a reference's recording. */
export async function soundOf({ id, name }) {
  const record = await settled((await records()).get(id));
  if (!record) throw new Problem(`This browser no longer has ${name}. Attach it again.`);
  const isUsable = record.sound.rate === modelInUse().rate && (await isOnServer(record.sound.key));
  if (!isUsable) record.sound = await sendRecording(record.file);
  await keep(record);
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
