// The page's one job: reading a description, or generating.

import { $, commitTyping } from "./dom.js";
import { contextFor } from "./player.js";
import { report } from "./problems.js";
import { modelInUse, update } from "./store.js";

let running = null; // { stop, done }

/** Runs `work` in place of any that is under way. */
export function startJob(place, work) {
  commitTyping();
  contextFor(modelInUse().rate); // a browser may let sound start only during the user's own gesture
  const [before, stop] = [running, new AbortController()];
  before?.stop.abort();
  async function run() {
    await before?.done;
    update({ problem: null, message: "" });
    try {
      stop.signal.throwIfAborted();
      await work(stop.signal);
    } catch (error) {
      if (stop.signal.aborted) update({ message: "Cancelled." });
      else report(error, place);
    }
    update({ job: null });
  }
  running = { stop, done: run() };
}

// Cancel takes Generate's place, so the second half of a double click must not count.
$("cancel").addEventListener("click", (click) => click.detail < 2 && running.stop.abort());
