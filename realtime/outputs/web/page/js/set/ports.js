// Choosing MIDI ports. A box is ticked when Sideman says so, and not before.

import { byId, element, setOptions } from "../dom.js";
import { say } from "../show/messages.js";

export function attachPorts(server) {
  const inputs = byId("inputs");
  let shown;
  let ticked = [];

  inputs.onchange = ({ target: box }) => {
    const wanted = box.checked ? [...ticked, box.value] : ticked.filter((name) => name !== box.value);
    box.checked = !box.checked;
    // An empty list would ask for every input.
    if (wanted.length > 0) server.send("connect", { inputs: wanted });
    else say({ type: "warning", message: "Sideman keeps one input; tick another before you untick this one." });
  };
  byId("output").onchange = ({ target }) => server.send("connect", { output: target.value });

  server.on("status", ({ ports }) => {
    if (shown === JSON.stringify(ports)) return;
    shown = JSON.stringify(ports);
    const awaited = ports.awaited_inputs;
    ticked = [...ports.inputs, ...awaited];
    const focused = inputs.querySelector(":focus")?.value;
    const names = [...new Set([...ports.available_inputs, ...ticked])];
    inputs.replaceChildren(...names.map((name) => tickBox(name, ticked.includes(name), awaited.includes(name))));
    [...inputs.querySelectorAll("input")].find((box) => box.value === focused)?.focus();
    inputs.parentElement.hidden = names.length === 0;

    const outputs = new Set([...ports.available_outputs, ports.output].filter(Boolean));
    const choices = [["", "Choose for me"], ...[...outputs].map((name) => [name, name])];
    setOptions(byId("output"), choices, ports.output ?? "");
    byId("ports-note").textContent = trouble(ports);
    byId("ports-summary").textContent = ports.missing.length ? trouble(ports) : route(ports);
  });
}

function tickBox(name, checked, isAwaited) {
  const box = element("input", { type: "checkbox", value: name, checked });
  const remark = element("span", { className: "note" }, isAwaited ? "unplugged" : "");
  return element("label", { className: "check" }, box, name, remark);
}

function route({ inputs, output }) {
  return inputs.length || output ? `${inputs.join(", ") || "This page"} → ${output ?? "this page"}` : "";
}

function trouble({ api, missing, available_inputs }) {
  if (missing.length) return `Waiting for ${missing.join(", ")}`;
  if (api === null) return "No MIDI system is in use. The keys on this page need none.";
  return available_inputs.length ? "" : "Plug in a keyboard at any time.";
}
