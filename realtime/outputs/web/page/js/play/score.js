// The notes of every part on the page's clock: what the roll draws and the speaker plays.

import { now } from "../server.js";

const KEPT_S = 40;
const ECHO_S = 5;
const ROUNDING_S = 1e-3; // of the server's times
const NUDGE_S = 0.05; // a note that is this near to sounding is not moved by so little

/**
 * A note is {part, pitch, velocity, start_s, end_s, silent_s}; the pedal holds it past its end.
 * One that Sideman has planned also has `server_s`, its start on the server's clock.
 */
export class Score {
  notes = [];
  #server;
  #watchers = [];
  #held = new Map();
  #pedalled = new Set();
  #pedalIsDown = false;
  #echoes = []; // of this page's own playing, which has sounded already

  constructor(server) {
    this.#server = server;
    server.on("note", (event) => {
      if (!this.#isEcho(event)) this.#key(event.pitch, event.velocity, server.pageTime(event.time));
    });
    server.on("sustain", ({ down, time }) => this.#pedal(down, server.pageTime(time)));
    server.on("answer", ({ time, notes }) => this.#plan("answer", time, notes));
    server.on("answer_end", ({ interrupted }) => interrupted && this.#stop("answer"));
    server.on("part", ({ part, time, notes, stopped }) => {
      if (stopped) this.#stop(part);
      this.#plan(part, time, notes);
    });
    server.on("catch_up", ({ time, notes }) => {
      for (const [part, own] of Object.entries(notes)) this.#plan(part, time, own);
    });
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

  add(note) {
    this.notes = this.notes.filter((kept) => kept.end_s > now() - KEPT_S);
    this.notes.push(note);
    this.#change(note, { silent_s: note.silent_s ?? note.end_s });
    return note;
  }

  /** End the chosen notes now; those not yet begun never are. */
  cut(isChosen) {
    const now_s = now();
    for (const note of this.notes) {
      if (note.silent_s > now_s && isChosen(note)) {
        this.#change(note, { end_s: Math.min(note.end_s, now_s), silent_s: now_s });
      }
    }
    this.notes = this.notes.filter((note) => note.silent_s >= note.start_s);
  }

  /** The server releases a key that is struck again, and that must not end the new note. */
  #isEcho({ pitch, velocity }) {
    this.#echoes = this.#echoes.filter((echo) => now() - echo.sent_s < ECHO_S);
    const awaited = this.#echoes.filter((echo) => echo.pitch === pitch);
    const index = awaited.findIndex((echo) => echo.velocity === velocity);
    const answered = awaited.slice(0, index + 1);
    this.#echoes = this.#echoes.filter((echo) => !answered.includes(echo));
    return index >= 0 || (velocity === 0 && awaited.length > 0);
  }

  #key(pitch, velocity, time_s) {
    const held = this.#held.get(pitch);
    this.#held.delete(pitch);
    if (held && this.#pedalIsDown) this.#pedalled.add(held);
    if (held) this.#change(held, { end_s: time_s, silent_s: this.#pedalIsDown ? Infinity : time_s });
    if (velocity === 0) return;
    this.#held.set(pitch, this.add({ part: "player", pitch, velocity, start_s: time_s, end_s: Infinity }));
  }

  #pedal(down, time_s) {
    this.#pedalIsDown = down;
    if (down) return;
    for (const note of this.#pedalled) this.#change(note, { silent_s: time_s });
    this.#pedalled.clear();
  }

  /** They replace the notes not yet begun. One that comes again is kept, and so not struck twice. */
  #plan(part, from_s, notes) {
    const open = new Set(this.notes.filter((own) => own.part === part && own.server_s > from_s - ROUNDING_S));
    for (const { time, duration, pitch, velocity } of notes) {
      const isSame = (own) => Math.abs(own.server_s - time) < (own.start_s < now() + NUDGE_S ? NUDGE_S : ROUNDING_S);
      const same = [...open].find((own) => own.pitch === pitch && isSame(own));
      const start_s = this.#server.pageTime(time);
      const end_s = start_s + duration;
      if (open.delete(same)) this.#change(same, { end_s, silent_s: end_s });
      else this.add({ part, pitch, velocity, start_s, end_s, server_s: time });
    }
    this.cut((note) => open.has(note) && note.server_s >= from_s);
  }

  #stop(part) {
    const isPlanned = (note) => note.part === part && "server_s" in note;
    this.cut(isPlanned);
    for (const note of this.notes.filter(isPlanned)) delete note.server_s;
  }

  #silence() {
    this.cut(() => true);
    this.#held.clear();
    this.#pedalled.clear();
    this.#pedalIsDown = false;
    this.#echoes = [];
  }

  #change(note, ending) {
    Object.assign(note, ending);
    for (const watcher of this.#watchers) watcher(note);
  }
}
