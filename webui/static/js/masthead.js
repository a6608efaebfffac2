// The top of the page: the theme, the examples, and how menus and dialogs open and close.

import { setup } from "./api.js";
import { $, element } from "./dom.js";
import { generateExample } from "./generate.js";
import { state, update, watch } from "./store.js";

$("examples").append(...setup.examples.map(({ title, text }) => element("button", { onclick: () => generateExample(text, title) }, title)));

$("theme").addEventListener("click", () => {
  const isDark = state.theme ? state.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  update({ theme: isDark ? "light" : "dark" });
});
watch(["theme"], () => (document.documentElement.dataset.theme = state.theme ?? ""));

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.firstElementChild.contains(target)) menu.open = false;
  }
  const opener = target.closest("[data-opens]");
  if (opener) $(opener.dataset.opens).showModal();
});
