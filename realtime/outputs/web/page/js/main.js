// Wires the page together. All musical decisions are the server's.

import { byId } from "./dom.js";
import { attachFingers, LETTERS } from "./play/fingers.js";
import { Piano } from "./play/piano.js";
import { Score } from "./play/score.js";
import { attachSpeaker } from "./play/speaker.js";
import { attachTakes } from "./play/takes.js";
import { Server } from "./server.js";
import { attachChart } from "./set/chart.js";
import { attachControls } from "./set/controls.js";
import { attachDrawers } from "./set/drawers.js";
import { attachLearn } from "./set/learn.js";
import { attachPorts } from "./set/ports.js";
import { attachPresets } from "./set/presets.js";
import { attachWays } from "./set/ways.js";
import { attachBeat } from "./show/beat.js";
import { attachChord } from "./show/chord.js";
import { attachCircle } from "./show/circle.js";
import { attachKey } from "./show/key.js";
import { attachMessages } from "./show/messages.js";
import { Roll } from "./show/roll.js";
import { attachTurn } from "./show/turn.js";

const server = new Server();
const score = new Score(server);
const piano = new Piano(LETTERS);
const roll = new Roll();

attachSpeaker(score);
attachFingers(piano, score, server);
attachTakes(server, score);
attachKey(server);
attachChord(server);
attachCircle(server);
attachTurn(server);
attachMessages(server);
attachBeat(server, (beat) => {
  roll.markBeat(beat);
  animate();
});
attachWays(server);
attachControls(server);
attachChart(server);
attachPorts(server);
attachPresets(server);
attachLearn(server);
attachDrawers();

// Frames are drawn only while something moves, which spares a tablet's battery.
let frame = null;
function animate() {
  frame ??= requestAnimationFrame(() => {
    frame = null;
    const notes = score.notes.filter((note) => note.part !== "click");
    piano.showNotes(notes);
    if (roll.draw(notes)) animate();
  });
}

server.on("key", ({ key, scale_notes }) => {
  roll.scale = scale_notes;
  roll.markKey(key);
  piano.showScale(scale_notes);
  animate();
});
score.watch(animate);
new ResizeObserver(animate).observe(byId("roll"));
server.connect();
