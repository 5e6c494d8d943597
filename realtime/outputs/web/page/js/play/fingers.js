// Playing the piano by mouse, touch and the computer's keys.

import { byId } from "../dom.js";

/** As on a US keyboard. Keys are matched by position, so the shape is the same in any layout. */
export const LETTERS = [..."AWSEDFTGYHUJKOLP;'"];

const PUNCTUATION = { ";": "Semicolon", "'": "Quote" };
const CODES = LETTERS.map((letter) => PUNCTUATION[letter] ?? `Key${letter}`);
const TYPED_VELOCITY = 84;

export function attachFingers(piano, score, server) {
  const fingers = new Map(); // the pitch under each pointer or computer key
  const touching = new Set();
  const isHeld = (pitch) => [...fingers.values()].includes(pitch);
  let pedalIsDown = false;
  let isPointing = false; // rather than moving the focus with Tab

  function lift(finger) {
    const pitch = fingers.get(finger);
    if (fingers.delete(finger) && !isHeld(pitch)) score.play(pitch, 0);
  }

  function press(finger, pitch, velocity) {
    if (fingers.get(finger) === pitch) return;
    lift(finger);
    if (!isHeld(pitch)) score.play(pitch, velocity);
    fingers.set(finger, pitch);
  }

  function pedal(down) {
    if (down !== pedalIsDown) server.send("sustain", { down });
    pedalIsDown = down;
  }

  /** Nearer the front of a key is louder. */
  function touch({ pointerId, clientX, clientY }) {
    const key = document.elementFromPoint(clientX, clientY)?.closest(".key");
    if (!key) return lift(pointerId);
    const { top, height } = key.getBoundingClientRect();
    press(pointerId, Number(key.dataset.pitch), Math.round(50 + (60 * (clientY - top)) / height));
  }

  piano.board.onpointerdown = (event) => {
    if (event.button !== 0) return;
    piano.board.setPointerCapture(event.pointerId);
    document.activeElement.blur(); // or letters would go on into the chart
    touching.add(event.pointerId);
    touch(event);
  };
  piano.board.onpointermove = (event) => touching.has(event.pointerId) && touch(event);
  piano.board.onpointerup = piano.board.onpointercancel = ({ pointerId }) => {
    touching.delete(pointerId);
    lift(pointerId);
  };
  piano.board.oncontextmenu = (event) => event.preventDefault();
  byId("octave-down").onclick = () => piano.shift(-1);
  byId("octave-up").onclick = () => piano.shift(1);

  /** A control needs Space and Enter, unless it has the focus only for having been clicked. */
  const needsKeys = (target) =>
    target.matches("button, a, select, [type=checkbox]") && (!isPointing || target.closest("dialog"));

  function actionOf({ code, target }) {
    const semitones = CODES.indexOf(code);
    if (semitones >= 0) return () => press(code, piano.home + semitones, TYPED_VELOCITY);
    if (code === "KeyZ" || code === "KeyX") return () => piano.shift(code === "KeyZ" ? -1 : 1);
    if (code === "Escape" && !document.querySelector("dialog[open]")) return () => server.send("panic");
    if (needsKeys(target)) return null;
    return { Space: () => pedal(true), Enter: () => server.send("cue") }[code];
  }

  function liftAll() {
    for (const finger of [...fingers.keys()]) lift(finger);
    pedal(false);
  }

  /** While a list is open, the page hears of no key's release. */
  function beforeList({ target }) {
    if (target.matches("select")) liftAll();
  }

  addEventListener("pointerdown", (event) => {
    isPointing = true;
    beforeList(event);
  });
  addEventListener("keydown", (event) => {
    if (event.metaKey) liftAll(); // macOS reports no other key's release while Command is down
    if (event.code === "Tab") isPointing = false;
    const isTyping = event.target.matches("[type=number], [type=text], textarea");
    const action = !(isTyping || event.ctrlKey || event.metaKey || event.altKey) && actionOf(event);
    if (!action) return beforeList(event);
    event.preventDefault();
    if (isPointing && !event.target.closest("dialog")) event.target.blur();
    if (!event.repeat) action();
  });
  addEventListener("keyup", ({ code }) => (code === "Space" ? pedal(false) : lift(code)));
  addEventListener("blur", liftAll);
  addEventListener("contextmenu", (event) => event.defaultPrevented || liftAll());
  addEventListener("change", ({ target }) => isPointing && target.matches("select") && target.blur());
}
