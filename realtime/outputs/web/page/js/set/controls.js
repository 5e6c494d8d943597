// Buttons and settings. Each sends a command, and shows only what the server then reports.

import { byId, element, onSingleClick, setOptions } from "../dom.js";
import { printed } from "../names.js";
import { say } from "../show/messages.js";
import { attachKnobs, isGripped, showKnob } from "./knobs.js";

export function attachControls(server) {
  const inputs = document.querySelectorAll("[data-control]");
  let status;
  let typedIn = null; // the field whose text is not yet finished

  function show() {
    const styles = new Set([...status.styles, status.controls.style]);
    setOptions(byId("style"), [...styles].map((name) => [name, name]), status.controls.style);
    for (const input of inputs) {
      if (input !== typedIn) showControl(input, status.controls[input.dataset.control]);
    }
    byId("demo").ariaPressed = String(status.playing);
  }

  function send(input, value) {
    server.send("set", { controls: { [input.dataset.control]: value } });
  }

  function finishNumber(input) {
    typedIn = null;
    if (input.value !== "" && input.validity.valid) return send(input, input.valueAsNumber);
    const kind = input.step === "any" ? "number" : "whole number";
    const name = input.ariaLabel ?? input.labels[0].textContent.trim();
    say({ type: "warning", message: `${name} must be a ${kind} from ${input.min} to ${input.max}.` });
    show();
  }

  for (const input of inputs) {
    if (input.type === "number") {
      input.oninput = () => (typedIn = input);
      input.onchange = () => finishNumber(input);
      input.onblur = () => typedIn === input && finishNumber(input);
    } else if (input.type === "button") input.onclick = () => send(input, input.ariaPressed !== "true");
    else if (input.type === "range") input.oninput = () => send(input, input.value);
    else input.onchange = () => send(input, input.type === "checkbox" ? input.checked : input.value);
  }
  for (const button of document.querySelectorAll("[data-command]")) {
    button.onclick = () => server.send(button.dataset.command);
  }
  onSingleClick(byId("demo"), () => server.send("demo", { on: !status.playing }));
  server.on("status", (event) => {
    status = event;
    show();
  });
  for (const type of ["warning", "offline"]) server.on(type, () => status && show()); // it springs back
  attachKnobs();
  attachKeyLock(server);
}

function showControl(input, value) {
  if (input.type === "radio") input.checked = input.value === value;
  else if (input.type === "checkbox") input.checked = value;
  else if (input.type === "button") input.ariaPressed = String(value);
  else if (!isGripped(input)) input.value = value;
  if (input.type === "range") showKnob(input, value);
}

function attachKeyLock(server) {
  const select = byId("key-lock");
  let locked = "";
  server.on("session", ({ scales }) => {
    const kindOf = (scale) => scale.split(" ")[1];
    const group = (label) => {
      const own = scales.filter((scale) => kindOf(scale) === label);
      return element("optgroup", { label }, ...own.map((scale) => new Option(printed(scale), scale)));
    };
    select.replaceChildren(new Option("Off", ""), ...[...new Set(scales.map(kindOf))].map(group));
    select.value = locked;
  });
  server.on("key", (event) => {
    const before = locked;
    locked = event.locked && event.key ? `${event.tonic} ${event.scale}` : "";
    if (locked !== before) select.value = locked;
    select.classList.toggle("locked", locked !== "");
  });
  server.on("warning", () => (select.value = locked));
  select.onchange = () =>
    select.value ? server.send("lock_key", { key: select.value }) : server.send("unlock_key");
}
