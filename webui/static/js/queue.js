// A job in Gradio's queue. Closing the connection takes it out of the queue, or stops it.

import { Problem, UNREACHABLE, request } from "./api.js";
import { quotaHeaders } from "./hub.js";
import { newId } from "./numbers.js";

/** Yields `{ waiting }`, the job's place in the queue and 0 once it starts, then each thing that it yields. */
export async function* runJob(name, input, signal) {
  const { dependencies } = await (await request("config")).json();
  const session_hash = newId();
  const fn_index = dependencies.find((job) => job.api_name === name).id;
  // Joining is never aborted: a job that has joined is stopped only by opening its stream and closing it.
  const headers = { ...(await quotaHeaders()), "Content-Type": "application/json", "x-gradio-user": "app" };
  const body = JSON.stringify({ data: [input], fn_index, session_hash, simple_format: true });
  await request("gradio_api/queue/join", { method: "POST", headers, body });
  const response = await request(`gradio_api/queue/data?session_hash=${session_hash}`);
  for await (const message of messages(response, signal)) {
    if (message.success === false) throw new Problem("Generating failed on the server. Its log says why.");
    if (message.msg === "process_completed") return;
    if (message.msg === "process_generating") yield message.output.data[0];
    if (message.msg === "estimation") yield { waiting: message.rank + 1 };
    if (message.msg === "process_starts") yield { waiting: 0 };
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
