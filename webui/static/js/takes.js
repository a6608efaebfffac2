// The takes that the page remembers. A take is the server's description of its audio, and also:
//   id, label, kept
//   made    the scene, settings and model that it is the sound of
//   base    the key of the take that was sampled. A remix has a key of its own, and is made from the base's clips.

import { Problem, isOnServer, post } from "./api.js";
import { newId } from "./numbers.js";
import { withServerKeys } from "./recordings.js";
import { state, takeById, update } from "./store.js";

const MOST_UNKEPT = 30;

/** Adds a finished take to the history, where the oldest that is not kept makes room. */
export function remember(fields) {
  const number = Math.max(0, ...state.takes.map((take) => take.number)) + 1;
  const take = { id: newId(), number, base: fields.key, kept: false, ...fields, whole: true };
  const surplus = state.takes.filter((old) => !old.kept && old.id !== state.take?.id).slice(0, -MOST_UNKEPT);
  update({ takes: [...state.takes.filter((old) => !surplus.includes(old)), take] });
  return take;
}

export function changeTake(id, changes) {
  const changed = { ...takeById(id), ...changes };
  update({ takes: state.takes.map((take) => (take.id === id ? changed : take)), take: state.take?.id === id ? changed : state.take });
  return changed;
}

/** What the server is sent, for `made`. */
export const asRequest = async (made) => ({ ...made, scene: await withServerKeys(made.scene) });

/** The sound of `made` from a take's clips, or null if that needs the model. Unless `lasting`, it pushes out an older remix. */
export const remixOf = async (take, made, lasting = false) =>
  (await post("remix", { ...(await asRequest(made)), previous: take.base, lasting })).take;

/** The take, once its audio is on the server. The server drops old remixes, since they can be made again. */
export async function onServer(take) {
  if (await isOnServer(take.key)) return take;
  const again = (await isOnServer(take.base)) && (await remixOf(take, take.made, true)); // a save may need many at once
  if (again) return changeTake(take.id, again);
  changeTake(take.id, { gone: true });
  if (state.take?.id === take.id) update({ take: null });
  throw new Problem(`The server no longer has the audio of take ${take.number}. Generate makes a new one.`, { status: 404 });
}

/** After the server has missed some audio: has the take and the guide put back. False if neither was missing. */
export async function recover() {
  const { take, guideSound } = state;
  const lostGuide = Boolean(guideSound) && !(await isOnServer(guideSound.key));
  if (lostGuide) update({ guideSound: null });
  return (take?.whole && (await onServer(take)) !== take) || lostGuide;
}
