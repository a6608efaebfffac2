export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Rounds seconds to a microsecond, which removes floating-point dust and nothing else. */
export const tidy = (seconds) => Math.round(seconds * 1e6) / 1e6;

export const inSeconds = (seconds) => `${Number(seconds.toFixed(3))} s`;

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** 75.5 as "1:15.50". */
export function asClock(seconds, decimals = 2) {
  const rounded = Number(seconds.toFixed(decimals));
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  const minutes = Math.floor(rounded / 60);
  return minutes < 60 ? `${minutes}:${rest}` : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

/** From the first start to the last end. */
export const extent = (events) => ({
  start: Math.min(...events.map((event) => event.start)),
  end: Math.max(...events.map((event) => event.end)),
});

export const ordered = (one, other) => ({ start: Math.min(one, other), end: Math.max(one, other) });

export const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");
