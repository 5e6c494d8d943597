// Recording, and the list of takes. A take is played by this page alone; Sideman does not hear it.

import { byId, element, onSingleClick } from "../dom.js";
import { address, now } from "../server.js";
import { say } from "../show/messages.js";

const PARTS = { Player: "player", Bass: "bass", Chords: "chords" }; // by track; the rest is the answer
const DAMPER = 64;
const PEDAL_DOWN = 64;
const AHEAD_S = 4; // notes are handed over in stretches, since a take may last hours
const STRETCH_MS = 500;
const FIRST_NOTE_S = 0.15;

const takeAddress = (file, suffix = "") => address(`takes/${encodeURIComponent(file)}${suffix}`);

async function read(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export function attachTakes(server, score) {
  const complain = ({ message }) => say({ type: "warning", message });
  let isRecording = false;
  let playing = null; // {file, timer}

  function showPlaying() {
    for (const button of byId("take-list").querySelectorAll("button")) {
      button.ariaPressed = String(button.value === playing?.file);
      button.textContent = button.value === playing?.file ? "Stop" : "Play";
    }
  }

  function stop() {
    clearTimeout(playing?.timer);
    playing = null;
    score.cut((note) => note.isOfTake);
    showPlaying();
  }

  async function play(file) {
    stop();
    const own = (playing = { file });
    showPlaying();
    const take = await read(takeAddress(file, "/notes")).catch(complain);
    if (own !== playing) return;
    const notes = take ? scored(take, now() + FIRST_NOTE_S) : [];
    const end_s = notes.reduce((last_s, note) => Math.max(last_s, note.silent_s), 0);
    let next = 0;
    (function handOver() {
      while (notes[next]?.start_s < now() + AHEAD_S) score.add(notes[next++]);
      if (now() > end_s) stop();
      else own.timer = setTimeout(handOver, STRETCH_MS);
    })();
  }

  function row({ file, saved }) {
    const when = new Date(1000 * saved).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const name = element("span", {}, when, element("small", { className: "note" }, file));
    const button = element("button", { value: file, className: "with-icon play" });
    button.onclick = () => (playing?.file === file ? stop() : play(file));
    const link = element("a", { className: "button", href: takeAddress(file), download: file }, "Download");
    return element("li", {}, name, button, link);
  }

  async function list() {
    const takes = await read(address("takes")).catch(complain);
    if (!takes) return;
    byId("take-list").replaceChildren(...takes.reverse().map(row));
    byId("no-takes").hidden = takes.length > 0;
    showPlaying();
  }

  onSingleClick(byId("record"), () => server.send("record", { on: !isRecording }));
  byId("open-takes").addEventListener("click", () => {
    byId("open-takes").classList.remove("new");
    list();
  });
  server.on("status", ({ recording }) => {
    isRecording = recording !== null;
    byId("record").ariaPressed = String(isRecording);
    byId("record").textContent = isRecording ? "Recording" : "Record";
  });
  server.on("take", () => (byId("takes").open ? list() : byId("open-takes").classList.add("new")));
  server.on("panic", stop);
  server.on("offline", stop);
}

/** A take's notes in order, with the first at `first_s` on the page's clock. */
function scored({ parts, notes, pedals }, first_s) {
  notes.sort(([one_s], [other_s]) => one_s - other_s);
  const damper = pedals.filter(([, controller]) => controller === DAMPER);
  const shift_s = first_s - notes[0]?.[0];
  let passed = 0; // of the damper's moves, by the note's onset
  function silence_s(onset_s, release_s) {
    while (damper[passed]?.[0] <= onset_s) passed++;
    let move = passed;
    while (damper[move]?.[0] <= release_s) move++;
    if (!(damper[move - 1]?.[2] >= PEDAL_DOWN)) return release_s;
    while (damper[move]?.[2] >= PEDAL_DOWN) move++;
    return damper[move]?.[0] ?? release_s;
  }
  return notes.map(([onset_s, release_s, pitch, velocity, track]) => {
    const part = PARTS[parts[track]] ?? "answer";
    const silent_s = shift_s + (part === "player" ? silence_s(onset_s, release_s) : release_s);
    return { part, pitch, velocity, start_s: shift_s + onset_s, end_s: shift_s + release_s, silent_s, isOfTake: true };
  });
}
