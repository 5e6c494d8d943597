// The notes of both parts on the page's clock: what the roll draws and the speaker plays.

import { now } from "./server.js";

const KEPT_S = 40;
const ECHO_S = 5;
const SMOOTHING_S = 0.03; // lets notes known beforehand keep their rhythm through any jitter

/** A note is {part, pitch, velocity, start_s, end_s, silent_s}; the pedal holds it past its end. */
export class Score {
  notes = [];
  #server;
  #watchers = [];
  #held = new Map();
  #pedalled = new Set();
  #pedalIsDown = false;
  #echoes = []; // of this page's own playing, which has sounded already
  #delay_s = 0;

  constructor(server) {
    this.#server = server;
    const at = (event) => server.pageTime(event.time) + this.#delay_s;
    server.on("status", ({ playing }) => (this.#delay_s = playing ? SMOOTHING_S : 0));
    server.on("note", (event) => {
      if (!this.#isEcho(event)) this.#key(event.pitch, event.velocity, at(event));
    });
    server.on("sustain", (event) => this.#pedal(event.down, at(event)));
    server.on("answer", (event) => this.#answer(event));
    server.on("answer_end", (event) => event.interrupted && this.#cut("sideman"));
    server.on("panic", () => this.#silence());
    server.on("offline", () => this.#silence());
  }

  /** `watcher(note)` is called when a note is added, and whenever its ending changes. */
  watch(watcher) {
    this.#watchers.push(watcher);
  }

  /** A key of this page, which must not wait for the network to sound. */
  play(pitch, velocity) {
    if (this.#server.send("note", { pitch, velocity })) {
      this.#echoes.push({ pitch, velocity, sent_s: now() });
    }
    this.#key(pitch, velocity, now());
  }

  #isEcho({ pitch, velocity }) {
    this.#echoes = this.#echoes.filter((echo) => now() - echo.sent_s < ECHO_S);
    const index = this.#echoes.findIndex((echo) => echo.pitch === pitch && echo.velocity === velocity);
    if (index >= 0) this.#echoes.splice(index, 1);
    return index >= 0;
  }

  #key(pitch, velocity, time_s) {
    const held = this.#held.get(pitch);
    this.#held.delete(pitch);
    if (held && this.#pedalIsDown) this.#pedalled.add(held);
    if (held) this.#change(held, { end_s: time_s, silent_s: this.#pedalIsDown ? Infinity : time_s });
    if (velocity > 0) this.#held.set(pitch, this.#add("player", pitch, velocity, time_s, Infinity));
  }

  #pedal(down, time_s) {
    this.#pedalIsDown = down;
    if (down) return;
    for (const note of this.#pedalled) this.#change(note, { silent_s: time_s });
    this.#pedalled.clear();
  }

  /** It replaces the notes not yet begun. */
  #answer({ time, notes }) {
    const at = (server_s) => this.#server.pageTime(server_s) + SMOOTHING_S;
    this.#cut("sideman", (note) => note.start_s > at(time));
    for (const note of notes) {
      this.#add("sideman", note.pitch, note.velocity, at(note.time), at(note.time + note.duration));
    }
  }

  #cut(part, chosen = () => true) {
    const now_s = now();
    for (const note of this.notes) {
      if (note.part === part && note.silent_s > now_s && chosen(note)) {
        this.#change(note, { end_s: Math.min(note.end_s, now_s), silent_s: now_s });
      }
    }
    this.notes = this.notes.filter((note) => note.silent_s >= note.start_s);
  }

  #silence() {
    this.#cut("player");
    this.#cut("sideman");
    this.#held.clear();
    this.#pedalled.clear();
    this.#pedalIsDown = false;
  }

  #add(part, pitch, velocity, start_s, end_s) {
    const note = { part, pitch, velocity, start_s };
    this.notes = this.notes.filter((kept) => kept.end_s > now() - KEPT_S);
    this.notes.push(note);
    this.#change(note, { end_s, silent_s: end_s });
    return note;
  }

  #change(note, ending) {
    Object.assign(note, ending);
    for (const watcher of this.#watchers) watcher(note);
  }
}
