// The choice between seconds and timecode, with its frame rate and start.

import { Problem } from "./api.js";
import { $, element, onCommit, show } from "./dom.js";
import { report } from "./problems.js";
import { state, update, watch } from "./store.js";
import { FRAME_RATES, ZERO, faultInStart } from "./timecode.js";

function change(fields) {
  const timecode = { ...state.timecode, ...fields };
  const fault = faultInStart(timecode);
  if (fault) report(new Problem(fault), "timecode");
  else update({ timecode, problem: null });
}

/** Fills a list with the usual frame rates and the one in use, which may be a video's own. */
export function offerFrameRates(list) {
  const { fps } = state.timecode;
  const offered = [...new Set([...FRAME_RATES, fps])].sort((one, other) => one - other);
  list.replaceChildren(...offered.map((value) => element("option", { value }, String(Number(value.toFixed(3))))));
  list.value = list.dataset.shown = fps;
}

$("timecode-shown").addEventListener("change", ({ target }) => change({ shown: target.checked }));
onCommit($("timecode-fps"), (fps) => change({ fps: Number(fps) }));
onCommit($("timecode-start"), (start) => change({ start: start || ZERO }));

watch(["timecode"], () => {
  offerFrameRates($("timecode-fps"));
  show($("timecode-start"), state.timecode.start);
  $("timecode-shown").checked = state.timecode.shown;
});
