// Small helpers. Users' text only ever enters the page as textContent or an attribute.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function setVariables(node, variables) {
  for (const [name, value] of Object.entries(variables)) node.style.setProperty(`--${name}`, value);
  return node;
}

export function setIcon(button, name) {
  button.querySelector("use").setAttribute("href", `page/icons.svg#${name}`);
}

export function iconButton(icon, label, onclick) {
  const button = element("button", { className: "tool", ariaLabel: label, title: label, onclick }, $("icon").content.cloneNode(true));
  setIcon(button, icon);
  return button;
}

/** Replaces a list's children. The focus passes to the new button with the same label. */
export function redrawKeepingFocus(list, children) {
  const label = list.contains(document.activeElement) && document.activeElement.ariaLabel;
  list.replaceChildren(...children);
  if (label) [...list.querySelectorAll("button")].find((button) => button.ariaLabel === label)?.focus({ preventScroll: true });
}

/** Has the browser save a reply's body as a file. */
export async function saveReply(reply, name) {
  const href = URL.createObjectURL(await reply.blob());
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Shows a value in a field, unless it is the one shown before: what the user is typing must survive a redraw. */
export function show(field, value) {
  if (field.dataset.shown !== String(value)) field.value = field.dataset.shown = value;
}

/** Calls `commit` with what was typed. Whatever it does not accept gives way to the value shown before. */
export function onCommit(field, commit) {
  field.addEventListener("change", () => {
    commit(field.type === "number" && field.value !== "" ? field.valueAsNumber : field.value.trim());
    field.value = field.dataset.shown;
  });
}

/** Makes a half-typed field take effect now, before the selection changes or the scene is sent. */
export function commitTyping() {
  const field = document.activeElement;
  if (field?.matches(".inspector :is(input, textarea):not([type=range], [type=checkbox]), .rename")) field.blur();
}

/** Makes a button ask for a file through a hidden input. */
export function onChooseFile(button, input, use) {
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    const [file] = input.files;
    input.value = ""; // so that the same file can be chosen again
    if (file) use(file);
  });
}

/** A canvas's context, cleared and scaled so that one unit is one CSS pixel. */
export function freshContext(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return { context, width, height };
}

/** Wraps `draw` so that any number of calls cost one drawing, in the next frame. */
export function oncePerFrame(draw) {
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      draw();
    });
  };
}

export const announce = (text) => ($("announcer").textContent = text);
