// On a ZeroGPU Space, a render uses the visitor's own quota only with headers that the surrounding page hands out.

const HUB = "https://huggingface.co";
const GREETING = "supports-zerogpu-headers";

let isOffered = false;

if (location.hostname.endsWith(".hf.space") && parent !== window) {
  addEventListener("message", ({ origin, source, data }) => {
    if (origin === HUB && source === parent && data === GREETING) isOffered = true;
  });
  parent.postMessage(GREETING, HUB);
}

/** For joining the queue. They are asked for each time, since they expire. */
export async function quotaHeaders() {
  if (!isOffered) return {};
  const { port1, port2 } = new MessageChannel();
  const { data } = await new Promise((resolve) => {
    port1.onmessage = resolve;
    parent.postMessage("zerogpu-headers", HUB, [port2]);
  });
  port1.close();
  return data;
}
