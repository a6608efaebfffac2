// A job in Gradio's queue. Closing the connection takes it out of the queue, or stops it.

import { Problem, UNREACHABLE, request, send } from "./api.js";
import { newId } from "./numbers.js";

/** Yields `{ ahead }` while the job waits, then each thing that it yields. */
export async function* runJob(name, input, signal) {
  const { dependencies } = await (await request("config")).json();
  const session_hash = newId();
  const fn_index = dependencies.find((job) => job.api_name === name).id;
  // Joining is never aborted: a job that has joined is stopped only by opening its stream and closing it.
  await send("gradio_api/queue/join", { data: [input], fn_index, session_hash, simple_format: true });
  const response = await request(`gradio_api/queue/data?session_hash=${session_hash}`);
  for await (const message of messages(response, signal)) {
    if (message.success === false) throw new Problem("Generating failed on the server. Its log says why.");
    if (message.msg === "process_completed") return;
    if (message.msg === "process_generating") yield message.output.data[0];
    if (message.msg === "estimation") yield { ahead: message.rank };
  }
  throw new Problem(UNREACHABLE);
}

async function* messages(response, signal) {
  const reader = response.body.pipeThrough(new TextDecoderStream(), { signal }).getReader();
  let unread = "";
  try {
    while (true) {
      const { done, value } = await reader.read().catch(() => ({ done: true }));
      if (done) return;
      const parts = (unread + value).split("\n\n");
      unread = parts.pop();
      for (const part of parts) yield JSON.parse(part.slice("data:".length));
    }
  } finally {
    reader.cancel().catch(() => {}); // it is already closed if the job was aborted
  }
}
