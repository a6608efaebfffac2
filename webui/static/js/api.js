// Calls to the server. Addresses are relative, so that the page also works under a proxy's prefix.

export const UNREACHABLE = "The server cannot be reached. Your scene is safe in this browser.";

/** A message for the user. `place` and `event` say where it belongs, when its cause is known. */
export class Problem extends Error {
  constructor(message, { place, event, status } = {}) {
    super(message);
    Object.assign(this, { place, event, status });
  }
}

export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Problem(UNREACHABLE);
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({}));
  const message = typeof reply.detail === "string" ? reply.detail : `The server could not do that (error ${response.status}).`;
  throw new Problem(message, { ...reply, status: response.status });
}

export const send = (address, body, signal) =>
  request(address, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal });

export const get = async (path, query) => (await request(`api/${path}?${new URLSearchParams(query)}`)).json();

export const post = async (path, body, signal) => (await send(`api/${path}`, body, signal)).json();

export async function upload(path, file, query) {
  const limit = setup.limits.upload;
  if (file.size > limit) throw new Problem(`${file.name} is larger than the limit of ${limit / 2 ** 20} MB.`);
  const address = `api/upload/${path}?${new URLSearchParams({ name: file.name, ...query })}`;
  return (await request(address, { method: "POST", body: file })).json();
}

/** Whether the server still has a take or a reference. */
export const isOnServer = (key) =>
  get(`sounds/${key}`).then(
    () => true,
    (problem) => (problem.status === 404 ? false : Promise.reject(problem)),
  );

/** The model, the examples, the limits and whatever else is fixed while the server runs. */
export const setup = await get("setup");
