// Plays a sound that lives on the server, a piece at a time, so it can start while the rest is being made.

import { request } from "./api.js";

const PIECE = 2; // seconds
const AHEAD = 3; // seconds kept scheduled
const LEAD = 0.04; // seconds between scheduling a first piece and hearing it

const contexts = new Map();
let current = null;

/** A context at the sound's own rate, so that pieces join sample for sample. */
export function contextFor(rate) {
  if (!contexts.has(rate)) contexts.set(rate, new AudioContext({ sampleRate: rate }));
  contexts.get(rate).resume();
  return contexts.get(rate);
}

const pause = () => new Promise((resolve) => setTimeout(resolve, 25));

/** One run of playing. Starting another stops it. */
export class Playback {
  #scheduled = []; // { source, first (sample), when (context time) }
  #stopped = false;
  #lastPiece = {};

  /** `sound` gives the sound's latest description, whose `ready` may grow. Times are in seconds. */
  constructor(sound, { from, until, loop }) {
    current?.stop();
    current = this;
    this.sound = sound;
    this.from = from;
    this.context = contextFor(sound().rate);
    /** Settles when playing is over: true if it reached the end. */
    this.ended = this.#run(from, loop?.end ?? until, loop).catch((error) => {
      this.stop();
      throw error;
    });
  }

  get position() {
    const now = this.context.currentTime;
    const piece = this.#scheduled.findLast(({ when }) => when <= now);
    return piece ? piece.first / this.context.sampleRate + Math.min(now - piece.when, piece.source.buffer.duration) : this.from;
  }

  stop() {
    this.#stopped = true;
    for (const { source } of this.#scheduled) source.stop();
  }

  async #run(from, until, loop) {
    const { context } = this;
    const rate = context.sampleRate;
    const last = Math.round(until * rate);
    let next = Math.round(from * rate);
    let clock = 0; // the context's sample at which the next piece is due
    while (!this.#stopped) {
      if (loop && next >= last) next = Math.round(loop.start * rate);
      const waiting = clock / rate - context.currentTime;
      if (!loop && next >= last && waiting <= 0) return true;
      const end = Math.min(next + PIECE * rate, last, this.sound().ready);
      if (end <= next || waiting > AHEAD) {
        await pause();
        continue;
      }
      const buffer = await this.#fetch(next, end);
      if (this.#stopped) break;
      if (clock / rate < context.currentTime) clock = Math.ceil((context.currentTime + LEAD) * rate);
      this.#schedule(buffer, next, clock / rate);
      clock += end - next;
      next = end;
    }
    return false;
  }

  #schedule(buffer, first, when) {
    const source = new AudioBufferSourceNode(this.context, { buffer });
    source.connect(this.context.destination);
    source.start(when);
    const heard = this.#scheduled.findLastIndex((piece) => piece.when <= this.context.currentTime);
    this.#scheduled = [...this.#scheduled.slice(Math.max(heard, 0)), { source, first, when }];
  }

  async #fetch(start, end) {
    const { key, channels, rate } = this.sound();
    const address = `api/sounds/${key}/samples?start=${start}&end=${end}`;
    if (this.#lastPiece.address === address) return this.#lastPiece.buffer; // a short loop
    const samples = new Float32Array(await (await request(address)).arrayBuffer());
    const length = end - start;
    const buffer = new AudioBuffer({ length, numberOfChannels: channels, sampleRate: rate });
    for (let channel = 0; channel < channels; channel++) {
      buffer.copyToChannel(samples.subarray(channel * length, (channel + 1) * length), channel);
    }
    this.#lastPiece = { address, buffer };
    return buffer;
  }
}
