// The piano roll. Time runs leftwards past a line; Sideman's coming notes wait to its right.

import { byId } from "../dom.js";
import { symbol } from "../names.js";
import { now } from "../server.js";

const PRESENT = 0.7; // the line's place across the width
const FEWEST_ROWS = 26;
const MARGIN_PX = 32; // for the labels above and the buttons below
const EASING = 0.08;

export class Roll {
  scale = []; // pitch classes to shade, the tonic first
  #canvas = byId("roll");
  #pen = this.#canvas.getContext("2d");
  #colours = {};
  #changes = [];
  #barLines = [];
  #beat = null;
  #range = { low: 54, high: 80 };

  constructor() {
    const style = getComputedStyle(document.body);
    for (const name of ["player", "answer", "bass", "chords", "ivory", "dim"]) {
      this.#colours[name] = style.getPropertyValue(`--${name}`);
    }
  }

  markKey(key) {
    if (key !== this.#changes.at(-1)?.key) {
      this.#changes = [...this.#changes.slice(-30), { key, time_s: now() }];
    }
  }

  /** A beat with its `time_s` on the page's clock, or null once the count has stopped. */
  markBeat(beat) {
    this.#beat = beat;
    if (beat?.place === 1) this.#barLines = [...this.#barLines.slice(-60), beat];
  }

  /** Returns whether anything is still in view, and so moving. */
  draw(notes) {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    this.#clear(width, height);
    const now_s = now();
    const pixelsPerSecond = Math.max(width / 16, 34);
    const x = (time_s) => width * PRESENT + (time_s - now_s) * pixelsPerSecond;
    const visible = notes.filter((note) => x(note.end_s) > 0);
    const changes = this.#changes.filter(({ key, time_s }) => key && x(time_s) > -40);
    this.#fit(visible);
    const margin = Math.min(MARGIN_PX, height / 6);
    const row = (height - 2 * margin) / (this.#range.high - this.#range.low);
    const y = (pitch) => margin + (this.#range.high - pitch - 0.5) * row;

    this.#drawRows(y, row, width, height);
    const barLines = [...this.#barLines, ...this.#comingBarLines()].filter((own) => x(own.time_s) > 0);
    for (const { time_s, isSure } of barLines) {
      this.#fill("ivory", isSure ? 0.22 : 0.08).fillRect(x(time_s), 0, 1, height);
    }
    this.#drawKeyChanges(changes, x);
    this.#fill("ivory", 0.5).fillRect(x(now_s) - 1, 0, 2, height);
    for (const note of visible) this.#drawNote(note, x, y(note.pitch), row, now_s);
    return visible.length + changes.length + barLines.length > 0;
  }

  #comingBarLines() {
    if (!this.#beat) return [];
    const { time_s, place, beats, period_s, isSure } = this.#beat;
    return [1, 2, 3, 4].map((bars) => ({ time_s: time_s + (bars * beats + 1 - place) * period_s, isSure }));
  }

  #clear(width, height) {
    const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
    if (this.#canvas.width !== across || this.#canvas.height !== down) {
      Object.assign(this.#canvas, { width: across, height: down });
    }
    this.#pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.#pen.clearRect(0, 0, width, height);
  }

  /** Glide towards a range that holds every note. */
  #fit(notes) {
    if (notes.length === 0) return;
    const pitches = notes.map((note) => note.pitch);
    const [low, high] = [Math.min(...pitches), Math.max(...pitches)];
    const rows = Math.max(high - low + 3, FEWEST_ROWS);
    const middle = (low + high) / 2;
    this.#range.low += EASING * (middle - rows / 2 - this.#range.low);
    this.#range.high += EASING * (middle + rows / 2 - this.#range.high);
  }

  #drawRows(y, row, width, height) {
    for (let pitch = 0; pitch < 128; pitch++) {
      if (y(pitch) > height || y(pitch) < -row) continue;
      const degree = this.scale.indexOf(pitch % 12);
      const shade = degree === 0 ? 0.075 : degree > 0 || this.scale.length === 0 ? 0.028 : 0;
      this.#fill("ivory", shade).fillRect(0, y(pitch) + 0.5, width, row - 1);
    }
  }

  #drawKeyChanges(changes, x) {
    this.#pen.font = "500 15px Fraunces, serif";
    changes.forEach(({ key, time_s }, index) => {
      const room = x(changes[index + 1]?.time_s ?? Infinity) - x(time_s);
      if (room > 36) this.#fill("dim", 1).fillText(symbol(key), x(time_s), 21);
    });
  }

  #drawNote({ part, velocity, start_s, end_s }, x, top, row, now_s) {
    const left = x(start_s);
    const right = x(end_s === Infinity ? now_s : end_s);
    const isSounding = start_s <= now_s && now_s < end_s;
    const thickness = Math.max(row - 1, Math.min(1.5 * row, 6));
    const pen = this.#fill(part, start_s > now_s ? 0.2 : isSounding ? 1 : 0.5 + velocity / 254);
    pen.shadowBlur = isSounding ? 16 * devicePixelRatio : 0;
    pen.beginPath();
    pen.roundRect(left, top + (row - thickness) / 2, Math.max(right - left - 1, 4), thickness, 3);
    pen.fill();
    pen.shadowBlur = 0;
    if (start_s > now_s) this.#fill(part, 0.9).stroke();
  }

  #fill(colour, opacity) {
    const pen = this.#pen;
    pen.fillStyle = pen.strokeStyle = pen.shadowColor = this.#colours[colour];
    pen.globalAlpha = opacity;
    return pen;
  }
}
