// Follows one pointer, whether mouse, pen or finger, from press to release.

const SLACK = 4; // pixels that a click may wander

/** Ends with one of `drop`, `click` and `cancel`; `finish` runs just before it. Escape cancels. */
export function follow(press, { move, drop, click, cancel, finish }) {
  const stop = new AbortController();
  const options = { signal: stop.signal, capture: true };
  const mine = (handle) => (pointer) => pointer.pointerId === press.pointerId && handle(pointer);
  let dragging = false;

  function end(outcome, pointer) {
    stop.abort();
    finish?.();
    outcome?.(pointer);
  }

  function onMove(pointer) {
    if (!dragging && Math.hypot(pointer.clientX - press.clientX, pointer.clientY - press.clientY) < SLACK) return;
    if (!dragging) press.target.setPointerCapture(press.pointerId);
    dragging = true;
    move(pointer);
  }

  function onKey(key) {
    key.stopPropagation(); // no shortcut may change the scene under a drag
    key.preventDefault();
    if (key.key === "Escape") end(cancel);
  }

  addEventListener("pointermove", mine(onMove), options);
  addEventListener("pointerup", mine((pointer) => end(dragging ? drop : click, pointer)), options);
  addEventListener("pointercancel", mine(() => end(cancel)), options);
  addEventListener("keydown", onKey, options);
}

export const isMainPress = (press) => press.isPrimary && press.button === 0;
