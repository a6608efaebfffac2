// Renaming an event where it lies.

import { setup } from "./api.js";
import { $, element } from "./dom.js";
import { editEvents } from "./edits.js";
import { focusEvent, nodeOf } from "./events.js";
import { clamp } from "./numbers.js";
import { eventById } from "./store.js";
import { view } from "./view.js";

const WIDTH = 220; // pixels

export function rename(id) {
  const node = nodeOf(id);
  if (!node) return;
  const field = element("input", {
    className: "rename",
    value: eventById(id).text,
    placeholder: "What sound is it?",
    ariaLabel: "Name of the sound",
    maxLength: setup.limits.text,
  });
  field.setAttribute("list", "known-sounds");
  const left = clamp(node.offsetLeft, view.left + 2, view.left + view.width - WIDTH - 2);
  Object.assign(field.style, { left: `${left}px`, top: node.style.top, width: `${WIDTH}px` });

  field.addEventListener("keydown", (key) => {
    if (key.isComposing || (key.key !== "Enter" && key.key !== "Escape")) return;
    if (key.key === "Escape") field.value = field.dataset.before;
    focusEvent(id);
  });
  field.addEventListener(
    "blur",
    () => {
      field.remove();
      editEvents(new Set([id]), () => ({ text: field.value.trim() }));
    },
    { once: true },
  );
  field.dataset.before = field.value;
  $("lanes").append(field);
  field.focus();
  field.select();
}
