// The video, which follows the playhead and any edge that is being dragged.

import { request, setup } from "./api.js";
import { $, onChooseFile } from "./dom.js";
import { editScene } from "./edits.js";
import { clamp } from "./numbers.js";
import { attempt } from "./problems.js";
import { fileOf, keepFile, soundOf } from "./recordings.js";
import { state, update, watch } from "./store.js";
import { ZERO, faultInStart, frameAt } from "./timecode.js";
import { isMoving, latency, onPlayheadMove, position } from "./transport.js";
import { fit } from "./view.js";

const MOST_DRIFT = 0.25; // seconds; any less is made up by changing speed, since a seek stalls the picture
const CATCH_UP = 2; // change of speed for each second of drift

const [player, still] = [$("video"), $("still")];
let glimpsed = null; // the time of an edge that is being dragged
let shownId = null;
let stillFrame = null;
let fetchingStill = false;

export const loadVideo = (file) =>
  attempt("video", async () => {
    update({ tab: "picture", message: `Reading ${file.name}…` });
    const { id, sound } = await keepFile(file, "video").finally(() => update({ message: "" }));
    const { fps, duration, start } = sound.video;
    const starts = [start, state.timecode.start, ZERO];
    const timecode = { shown: true, fps, start: starts.find((text) => text && !faultInStart({ fps, start: text })) };
    const { video, guide, scene } = state;
    const hasOwnGuide = guide && guide.id !== video?.id;
    const itsSound = sound.ready ? { id, name: file.name, offset: 0, gain: 0, muted: false } : null;
    update({ video: { id, name: file.name, fps, duration }, timecode, guide: hasOwnGuide ? guide : itsSound });
    const fitting = Math.min(duration, setup.limits.duration);
    if (!scene.events.length || scene.duration < fitting) editScene({ duration: fitting });
    if (!scene.events.length) update({ promptDuration: fitting });
    fit();
  });

/** Shows the frame at a time instead of the playhead's, until it is called with null. */
export function glimpse(time) {
  glimpsed = time;
  follow();
}

/** For a codec that the browser lacks, such as ProRes, the server decodes one frame at a time. */
async function showStill(frame) {
  if (fetchingStill || frame === stillFrame) return;
  [fetchingStill, stillFrame] = [true, frame];
  const { video } = state;
  const fetchFrame = (key) => request(`api/videos/${key}/frame?time=${(frame + 0.5) / video.fps}`);
  const sendAgain = async () => fetchFrame((still.dataset.key = (await soundOf(video)).key));
  try {
    const reply = await (still.dataset.key ? fetchFrame(still.dataset.key).catch(sendAgain) : sendAgain());
    const picture = await reply.blob();
    URL.revokeObjectURL(still.src);
    still.src = URL.createObjectURL(picture);
  } catch (error) {
    update({ problem: { message: error.message, place: "video" } });
  }
  fetchingStill = false;
  follow();
}

function follow() {
  const { video } = state;
  if (!video) return;
  const time = glimpsed ?? Math.max(0, position() - latency());
  const lastFrame = Math.round(video.duration * video.fps) - 1;
  const frame = Math.min(frameAt(time, video.fps), lastFrame);
  if (!still.hidden) return showStill(frame);
  if (!player.readyState || player.seeking) return;
  if (glimpsed === null && isMoving() && frame < lastFrame) {
    const drift = time - player.currentTime;
    if (Math.abs(drift) > MOST_DRIFT) player.currentTime = time;
    else player.playbackRate = clamp(1 + Math.round(20 * CATCH_UP * drift) / 20, 0.5, 1.5);
    if (player.paused) player.play().catch(() => {}); // a pause may overtake it
    return;
  }
  player.pause();
  const middle = (frame + 0.5) / video.fps; // a frame's own start may round to the frame before
  if (Math.abs(player.currentTime - middle) > 0.1 / video.fps) player.currentTime = middle;
}

function useStills(isOn) {
  [player.hidden, still.hidden, stillFrame] = [isOn, !isOn, null];
  delete still.dataset.key;
  follow();
}

watch(["video"], async () => {
  const { video } = state;
  document.body.classList.toggle("with-picture", Boolean(video));
  $("monitor").hidden = $("video-file-row").hidden = !video;
  $("video-help").hidden = Boolean(video);
  $("video-name").textContent = $("video-name").title = video?.name ?? "";
  if (shownId === (video?.id ?? null)) return;
  shownId = video?.id ?? null;
  URL.revokeObjectURL(player.src);
  player.removeAttribute("src");
  player.load();
  useStills(false);
  if (!video) return;
  try {
    const file = await fileOf(video);
    if (state.video === video) player.src = URL.createObjectURL(file);
  } catch (error) {
    update({ video: null, tab: "picture", problem: { message: error.message, place: "video" } });
  }
});

player.addEventListener("error", () => useStills(true));
player.addEventListener("loadedmetadata", () => useStills(!player.videoWidth));
player.addEventListener("seeked", follow);
onPlayheadMove(follow);
onChooseFile($("video-load"), $("video-file"), loadVideo);
$("video-remove").addEventListener("click", () => update({ video: null, guide: state.guide?.id === state.video.id ? null : state.guide }));
