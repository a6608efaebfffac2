// The inspector's tabs.

import { $, commitTyping } from "./dom.js";
import { state, update, watch } from "./store.js";

const tabs = [...$("tabs").children];

for (const [index, tab] of tabs.entries()) {
  tab.addEventListener("click", () => update({ tab: tab.value }));
  tab.addEventListener("keydown", (key) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key.key];
    if (!step) return;
    key.preventDefault();
    const next = tabs.at((index + step) % tabs.length);
    update({ tab: next.value });
    next.focus();
  });
}

watch(["tab"], () => {
  commitTyping();
  for (const tab of tabs) {
    const isOpen = tab.value === state.tab;
    tab.ariaSelected = String(isOpen);
    tab.tabIndex = isOpen ? 0 : -1;
    $(`${tab.value}-tab`).hidden = !isOpen;
  }
});

// The Takes tab stays, since what it varies follows the selection.
let selected = "";
watch(["selection"], () => {
  const before = selected;
  selected = [...state.selection].join();
  if (selected && selected !== before && state.tab === "picture") update({ tab: "edit" });
});
