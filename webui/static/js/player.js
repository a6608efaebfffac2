// Plays sounds that live on the server, a piece at a time, so one can start while the rest is being made.

import { request } from "./api.js";

const PIECE = 2; // seconds
const AHEAD = 3; // seconds kept scheduled
const LEAD = 0.04; // seconds between scheduling a first piece and hearing it
const CROSS_FADE = 0.015; // seconds, from one programme to the next
const NAP = 25; // milliseconds

const contexts = new Map();
let current = null;

/** A context at the sound's own rate, so that pieces join sample for sample. */
export function contextFor(rate) {
  if (!contexts.has(rate)) contexts.set(rate, new AudioContext({ sampleRate: rate }));
  contexts.get(rate).resume();
  return contexts.get(rate);
}

/**
 * One run of playing. Starting another stops it.
 * `programme()` gives { tracks: [{ sound, offset, gain }], until, loop, ready }, in seconds. Playing waits at `ready`.
 */
export class Playback {
  #pieces = []; // { first, length, when, sources }, in samples; `when` is on the context's clock
  #lastFetched = new Map(); // by sound, for a short loop
  #output;
  #stopped = false;
  #changed = false;
  #wake;

  constructor(rate, from, programme) {
    current?.stop();
    current = this;
    Object.assign(this, { rate, from, programme, context: contextFor(rate) });
    this.#output = this.#newOutput();
    /** Settles when playing is over: true if it reached the end. */
    this.ended = this.#run().catch((error) => {
      this.stop();
      throw error;
    });
  }

  get #now() {
    return Math.round(this.context.currentTime * this.rate);
  }

  get #heard() {
    return this.#pieces.findLast(({ when }) => when <= this.#now);
  }

  get position() {
    const piece = this.#heard;
    return piece ? (piece.first + Math.min(this.#now - piece.when, piece.length)) / this.rate : this.from;
  }

  /** False while it waits for audio. */
  get isMoving() {
    const piece = this.#heard;
    return Boolean(piece) && this.#now < piece.when + piece.length;
  }

  stop() {
    this.#stopped = true;
    this.#output.disconnect();
    for (const source of this.#pieces.flatMap((piece) => piece.sources)) source.stop();
  }

  /** The programme has changed: what is scheduled gives way to it, with no break in time. */
  refresh() {
    this.#changed = true;
    this.#wake?.();
  }

  async #run() {
    const samples = (seconds) => Math.round(seconds * this.rate);
    let next = samples(this.from);
    let clock = -Infinity; // when the next piece is due
    let replacing = false;
    while (!this.#stopped) {
      if (this.#changed) {
        [next, clock] = [samples(this.position), this.isMoving ? this.#now : -Infinity];
        [this.#changed, replacing] = [false, true];
      }
      const { tracks, until, loop, ready = Infinity } = this.programme();
      const last = samples(loop?.end ?? until);
      if (loop && next >= last) next = samples(loop.start);
      if (next >= last && clock <= this.#now) return true;
      const end = Math.min(next + samples(PIECE), last, samples(ready));
      if (end <= next || clock - this.#now > samples(AHEAD)) {
        await new Promise((resolve) => setTimeout((this.#wake = resolve), NAP));
        continue;
      }
      const parts = await Promise.all(tracks.map((track) => this.#fetch(track, next / this.rate, end / this.rate)));
      if (this.#stopped || this.#changed) continue;
      const soon = this.#now + samples(LEAD);
      if (clock < this.#now && !(replacing && this.isMoving)) clock = soon;
      if (!replacing || soon < clock + end - next) {
        if (replacing) this.#crossFade(soon);
        this.#schedule(parts.filter(Boolean), { first: next, length: end - next, when: clock }, replacing ? soon : clock);
        replacing = false;
      }
      clock += end - next;
      next = end;
    }
    this.#output.disconnect();
    return false;
  }

  #newOutput() {
    const output = new GainNode(this.context);
    output.connect(this.context.destination);
    return output;
  }

  #crossFade(at) {
    const [start, end] = [at / this.rate, at / this.rate + CROSS_FADE];
    const old = this.#output;
    old.gain.setValueAtTime(1, start).linearRampToValueAtTime(0, end);
    for (const source of this.#pieces.flatMap((piece) => piece.sources)) source.stop(end);
    setTimeout(() => old.disconnect(), 1000);
    this.#pieces = this.#pieces.filter(({ when }) => when <= this.#now);
    this.#output = this.#newOutput();
    this.#output.gain.setValueAtTime(0, start).linearRampToValueAtTime(1, end);
  }

  /** Whatever is due before `from` is left out. */
  #schedule(parts, piece, from) {
    const sources = parts.map(({ buffer, delay, gain }) => {
      const due = piece.when + Math.round(delay * this.rate);
      const source = new AudioBufferSourceNode(this.context, { buffer });
      source.connect(new GainNode(this.context, { gain })).connect(this.#output);
      source.start(Math.max(due, from) / this.rate, Math.max(from - due, 0) / this.rate);
      return source;
    });
    this.#pieces = [...this.#pieces.slice(Math.max(this.#pieces.indexOf(this.#heard), 0)), { ...piece, sources }];
  }

  /** A track's share of a stretch, if it has any. */
  async #fetch({ sound: { key, channels, rate, ready }, offset = 0, gain = 1 }, from, until) {
    const first = Math.round((from - offset) * rate);
    const [start, end] = [Math.max(first, 0), Math.min(Math.round((until - offset) * rate), ready)];
    if (end <= start) return null;
    const address = `api/sounds/${key}/samples?start=${start}&end=${end}`;
    if (this.#lastFetched.get(key)?.address !== address) {
      const values = new Float32Array(await (await request(address)).arrayBuffer());
      const length = end - start;
      const buffer = new AudioBuffer({ length, numberOfChannels: channels, sampleRate: rate });
      for (let channel = 0; channel < channels; channel++) {
        buffer.copyToChannel(values.subarray(channel * length, (channel + 1) * length), channel);
      }
      if (this.#lastFetched.size > 4) this.#lastFetched.clear();
      this.#lastFetched.set(key, { address, buffer });
    }
    return { buffer: this.#lastFetched.get(key).buffer, delay: (start - first) / rate, gain };
  }
}

/** Plays a stretch of one sound, apart from the timeline. */
export const playAlone = (sound, from = 0, until = sound.ready / sound.rate) =>
  new Playback(sound.rate, from, () => ({ tracks: [{ sound }], until }));
