// The keys on screen: as many as fit, lit by whoever plays them.

import { byId, element } from "../dom.js";
import { now } from "../server.js";

const WHITE_KEY_PX = 36;
// Each key's place in its octave, in white keys; black ones sit a little off centre, as on a piano.
const PLACES = [0, 0.92, 1, 2.08, 2, 3, 3.88, 4, 5, 5, 6.12, 6];
const IS_BLACK = [0, 1, 0, 1, 0, 0, 1, 0, 1, 0, 1, 0];
const [LOWEST_HOME, HIGHEST_HOME, HIGHEST_PITCH] = [24, 96, 108];

export class Piano {
  home = 60; // the C under the computer's A key, and the lowest on a small screen
  board = byId("keyboard");
  #keys = new Map();
  #letters;
  #scale = [];

  /** `letters` are the computer's keys for each semitone up from `home`. */
  constructor(letters) {
    this.#letters = letters;
    new ResizeObserver(() => this.#build()).observe(this.board);
  }

  shift(octaves) {
    this.home = Math.min(Math.max(this.home + 12 * octaves, LOWEST_HOME), HIGHEST_HOME);
    this.#build();
  }

  /** Pitch classes, the tonic first. */
  showScale(scale) {
    this.#scale = scale;
    for (const [pitch, key] of this.#keys) {
      key.classList.toggle("in-scale", scale.includes(pitch % 12));
      key.classList.toggle("tonic", scale[0] === pitch % 12);
    }
  }

  showNotes(notes) {
    const now_s = now();
    const down = notes.filter((note) => note.start_s <= now_s && now_s < note.end_s);
    for (const [pitch, key] of this.#keys) {
      for (const part of ["player", "answer", "bass", "chords"]) {
        key.classList.toggle(part, down.some((note) => note.pitch === pitch && note.part === part));
      }
    }
  }

  #build() {
    const whiteKeys = Math.min(Math.max(Math.round(this.board.clientWidth / WHITE_KEY_PX), 8), 43);
    const octavesBelow = Math.max(Math.round((whiteKeys - 11) / 14), 0);
    const highestStart = HIGHEST_PITCH - 12 * Math.floor((whiteKeys - 1) / 7);
    const lowest = Math.max(Math.min(this.home - 12 * octavesBelow, highestStart), LOWEST_HOME);
    this.#keys.clear();
    for (let pitch = lowest; ; pitch++) {
      const left = 7 * Math.floor((pitch - lowest) / 12) + PLACES[pitch % 12];
      if (left > whiteKeys - 0.5) break;
      this.#keys.set(pitch, this.#key(pitch, left));
    }
    this.board.style.setProperty("--white-keys", whiteKeys);
    this.board.replaceChildren(...this.#keys.values());
    this.showScale(this.#scale);
  }

  #key(pitch, left) {
    const key = element("div", { className: `key ${IS_BLACK[pitch % 12] ? "black" : "white"}` });
    key.dataset.pitch = pitch;
    key.style.setProperty("--left", left);
    if (pitch % 12 === 0) key.append(element("small", {}, `C${pitch / 12 - 1}`));
    const letter = this.#letters[pitch - this.home];
    if (letter) key.append(element("kbd", {}, letter));
    return key;
  }
}
