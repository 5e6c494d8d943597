// Wires the page together. All musical decisions are the server's.

import { attachCircle } from "./circle.js";
import { attachControls } from "./controls.js";
import { byId } from "./dom.js";
import { attachFingers, LETTERS } from "./fingers.js";
import { attachLearn } from "./learn.js";
import { attachMessages } from "./messages.js";
import { Piano } from "./piano.js";
import { attachPorts } from "./ports.js";
import { attachPresets } from "./presets.js";
import { attachReading } from "./reading.js";
import { Roll } from "./roll.js";
import { Score } from "./score.js";
import { Server } from "./server.js";
import { attachSpeaker } from "./speaker.js";

const server = new Server();
const score = new Score(server);
const piano = new Piano(LETTERS);
const roll = new Roll();

attachSpeaker(score);
attachFingers(piano, score, server);
attachReading(server);
attachCircle(server);
attachControls(server);
attachPorts(server);
attachPresets(server);
attachLearn(server);
attachMessages(server);
byId("open-setup").onclick = () => byId("setup").showModal();

// Frames are drawn only while something moves, which spares a tablet's battery.
let frame = null;
function animate() {
  frame ??= requestAnimationFrame(() => {
    frame = null;
    piano.showNotes(score.notes);
    if (roll.draw(score.notes)) animate();
  });
}

let scales = new Map();
server.on("session", ({ keys }) => (scales = new Map(keys.map((key) => [key.name, key.scale]))));
server.on("key", ({ key }) => {
  roll.scale = scales.get(key) ?? [];
  roll.markKey(key);
  piano.showScale(roll.scale);
  animate();
});
score.watch(animate);
new ResizeObserver(animate).observe(byId("roll"));
server.connect();
