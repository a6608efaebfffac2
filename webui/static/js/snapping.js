import { tidy } from "./numbers.js";
import { state } from "./store.js";
import { view } from "./view.js";

const REACH = 7; // pixels within which another event's edge beats the grid

/**
 * Gives a function that says how far some edges really move, when the pointer would move them by `seconds`.
 * Any of them may catch on an event outside `ignored`; failing that, the first lands on the grid, or with timecode on a frame.
 */
export function snapper(ignored = new Set()) {
  const others = state.scene.events.filter((event) => !ignored.has(event.id));
  const { shown, fps } = state.timecode;
  const isAllowed = (time) => !shown || Math.abs(time * fps - Math.round(time * fps)) < 1e-3;
  const targets = [0, state.scene.duration, ...others.flatMap((event) => [event.start, event.end])].filter(isAllowed);
  return (edges, seconds, pointer) => {
    const onGrid = (step) => tidy(tidy(Math.round((edges[0] + seconds) / step) * step) - edges[0]);
    if (!state.snap || pointer.altKey) return onGrid(0.001);
    let best = onGrid(shown ? 1 / fps : view.gridStep);
    let nearest = REACH / view.scale;
    for (const edge of edges) {
      for (const target of targets) {
        const distance = Math.abs(target - edge - seconds);
        if (distance < nearest) [best, nearest] = [target - edge, distance];
      }
    }
    return best;
  };
}
