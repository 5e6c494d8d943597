// Sounds the score, on the audio clock, from the one tab that was touched last.

import { byId } from "./dom.js";
import { now } from "./server.js";
import { mixer, Voice } from "./voices.js";

export function attachSpeaker(score) {
  const voices = new WeakMap();
  const switches = { player: byId("voice-player"), sideman: byId("voice-sideman") };
  const tabs = new BroadcastChannel("speaker");
  const isOn = (part) => localStorage.getItem(`voice-${part}`) !== "off";
  let context, output;
  let hasTheSound = false;

  // The audio clock moves in blocks, so it is read once for all the notes of an answer.
  let lead_s = null;
  function audioTime(page_s) {
    if (lead_s === null) {
      lead_s = context.currentTime - now();
      queueMicrotask(() => (lead_s = null));
    }
    return Math.max(page_s + lead_s, context.currentTime);
  }

  function sound(note) {
    const isWanted = hasTheSound && isOn(note.part);
    if (isWanted && !voices.has(note) && note.silent_s > now()) {
      voices.set(note, new Voice(context, output, note, audioTime(note.start_s)));
    }
    voices.get(note)?.release(audioTime(isWanted ? note.silent_s : now()));
    if (!isWanted) voices.delete(note);
  }

  function refresh() {
    for (const [part, button] of Object.entries(switches)) {
      button.ariaPressed = String(isOn(part));
      button.hidden = !hasTheSound;
    }
    byId("wake-sound").hidden = hasTheSound;
    for (const note of score.notes) if (note.silent_s > now()) sound(note);
  }

  // Browsers allow sound only after a touch, and a finger's touch counts only once it lifts.
  function wake() {
    context ??= new AudioContext({ latencyHint: "interactive" });
    output ??= mixer(context);
    context.resume();
    if (hasTheSound) return;
    hasTheSound = true;
    tabs.postMessage("taken");
    refresh();
  }

  for (const gesture of ["pointerdown", "pointerup", "keydown"]) {
    addEventListener(gesture, wake, { capture: true });
  }
  for (const [part, button] of Object.entries(switches)) {
    button.onclick = () => {
      localStorage.setItem(`voice-${part}`, isOn(part) ? "off" : "on");
      refresh();
    };
  }
  tabs.onmessage = () => {
    hasTheSound = false;
    refresh();
  };
  score.watch(sound);
  refresh();
}
