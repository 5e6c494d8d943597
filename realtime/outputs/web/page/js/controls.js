// Buttons and settings. Each sends a command, and shows only what the server then reports.

import { byId, setOptions } from "./dom.js";
import { attachKnobs, showKnob } from "./knobs.js";
import { printed } from "./names.js";
import { address } from "./server.js";

export function attachControls(server) {
  const inputs = document.querySelectorAll("[data-control]");
  let status;

  function show() {
    const styles = new Set([...status.styles, status.controls.style]);
    setOptions(byId("style"), [...styles].map((name) => [name, name]), status.controls.style);
    for (const input of inputs) showControl(input, status.controls[input.dataset.control]);
    byId("demo").ariaPressed = String(status.playing);
    byId("record").ariaPressed = String(status.recording !== null);
  }

  for (const input of inputs) {
    input.addEventListener(input.type === "range" ? "input" : "change", () => {
      const value = input.type === "checkbox" ? input.checked : input.value;
      server.send("set", { controls: { [input.dataset.control]: value } });
    });
  }
  for (const button of document.querySelectorAll("[data-command]")) {
    button.onclick = () => server.send(button.dataset.command);
  }
  byId("demo").onclick = () => server.send("demo", { on: !status?.playing });
  server.on("status", (event) => {
    status = event;
    show();
  });
  server.on("warning", () => status && show()); // a refused value springs back
  attachKnobs();
  attachKeyLock(server);
  attachTake(server);
}

function showControl(input, value) {
  if (input.type === "radio") input.checked = input.value === value;
  else if (input.type === "checkbox") input.checked = value;
  else if (!input.matches("[type=number]:focus")) input.value = value;
  if (input.type === "range") showKnob(input, value);
}

function attachKeyLock(server) {
  const select = byId("key-lock");
  let locked = "";
  server.on("session", ({ keys }) => {
    setOptions(select, [["", "Off"], ...keys.map(({ name }) => [name, printed(name)])], locked);
  });
  server.on("key", (event) => {
    const before = locked;
    locked = (event.locked && event.key) || "";
    if (locked !== before) select.value = locked;
  });
  select.onchange = () =>
    select.value ? server.send("lock_key", { key: select.value }) : server.send("unlock_key");
}

function attachTake(server) {
  function offer(file) {
    const link = byId("take");
    link.hidden = file === undefined;
    link.href = address(`takes/${encodeURIComponent(file)}`);
    link.title = file;
  }
  server.on("session", ({ takes }) => offer(takes.at(-1)));
  server.on("take", ({ file }) => offer(file));
}
