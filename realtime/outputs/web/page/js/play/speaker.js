// Sounds the score, on the audio clock, from the one tab that was touched last.

import { byId } from "../dom.js";
import { now } from "../server.js";
import { mixer, Voice } from "./voices.js";

export function attachSpeaker(score) {
  const voices = new WeakMap();
  const switches = { player: byId("voice-player"), sideman: byId("voice-sideman") };
  const tabs = new BroadcastChannel("speaker");
  const isOn = (side) => localStorage.getItem(`voice-${side}`) !== "off";
  let context, output;
  let hasTheSound = false;
  let touched_ms = Math.random(); // which parts tabs that were never touched

  // The audio clock moves in blocks, so it is read once for all the notes of an answer. Notes
  // that are known in time leave early, to be heard as the roll and the beat show them.
  let lead_s = null;
  function audioTime(page_s) {
    if (lead_s === null) {
      lead_s = context.currentTime - now() - (context.outputLatency ?? 0);
      queueMicrotask(() => (lead_s = null));
    }
    return Math.max(page_s + lead_s, context.currentTime);
  }

  function sound(note) {
    // No instrument plays a take, so the switches are not for it.
    const isWanted = hasTheSound && (note.isOfTake || isOn(note.part === "player" ? "player" : "sideman"));
    if (isWanted && !voices.has(note) && note.silent_s > now()) {
      voices.set(note, new Voice(context, output, note, audioTime(note.start_s)));
    }
    voices.get(note)?.release(audioTime(isWanted ? note.silent_s : now()));
    if (!isWanted) voices.delete(note);
  }

  function refresh() {
    for (const [side, button] of Object.entries(switches)) {
      button.ariaPressed = String(isOn(side));
      button.hidden = !hasTheSound;
    }
    byId("wake-sound").hidden = hasTheSound;
    for (const note of score.notes) if (note.silent_s > now()) sound(note);
  }

  function startAudio() {
    context ??= new AudioContext({ latencyHint: "interactive" });
    output ??= mixer(context);
    return context.resume();
  }

  function takeTheSound() {
    if (hasTheSound) return;
    hasTheSound = true;
    tabs.postMessage(touched_ms);
    refresh();
  }

  // Browsers allow sound only after a touch, and a finger's touch counts only once it lifts.
  function wake() {
    touched_ms = Date.now();
    startAudio();
    takeTheSound();
  }

  for (const gesture of ["pointerdown", "pointerup", "keydown"]) {
    addEventListener(gesture, wake, { capture: true });
  }
  for (const [side, button] of Object.entries(switches)) {
    button.onclick = () => {
      localStorage.setItem(`voice-${side}`, isOn(side) ? "off" : "on");
      refresh();
    };
  }
  // When the tab with the sound leaves, all that may sound take it, and the latest touched keeps it.
  addEventListener("pagehide", () => hasTheSound && tabs.postMessage("left"));
  tabs.onmessage = ({ data }) => {
    if (data === "left") startAudio().then(takeTheSound);
    else if (hasTheSound && data < touched_ms) tabs.postMessage(touched_ms);
    else {
      hasTheSound = false;
      refresh();
    }
  };
  score.watch(sound);
  refresh();
}
