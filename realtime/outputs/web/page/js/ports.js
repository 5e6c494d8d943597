// Choosing MIDI ports.

import { byId, element, setOptions } from "./dom.js";

export function attachPorts(server) {
  const inputs = byId("inputs");
  let shown;

  inputs.onchange = () => {
    const ticked = [...inputs.querySelectorAll(":checked")].map((box) => box.value);
    shown = undefined;
    server.send("connect", { inputs: ticked });
  };
  byId("output").onchange = ({ target }) => server.send("connect", { output: target.value });

  server.on("status", ({ ports }) => {
    if (shown === JSON.stringify(ports)) return;
    shown = JSON.stringify(ports);
    const focused = inputs.querySelector(":focus")?.value;
    const names = [...new Set([...ports.available_inputs, ...ports.inputs])];
    inputs.replaceChildren(...names.map((name) => tickBox(name, ports.inputs.includes(name))));
    [...inputs.querySelectorAll("input")].find((box) => box.value === focused)?.focus();
    inputs.parentElement.hidden = names.length === 0;

    const outputs = new Set([...ports.available_outputs, ports.output].filter(Boolean));
    const choices = [["", "Choose for me"], ...[...outputs].map((name) => [name, name])];
    setOptions(byId("output"), choices, ports.output ?? "");
    byId("ports-note").textContent = trouble(ports);
    byId("ports-summary").textContent = ports.missing.length ? trouble(ports) : route(ports);
  });
}

function tickBox(name, checked) {
  const box = element("input", { type: "checkbox", value: name, checked });
  return element("label", { className: "check" }, box, name);
}

function route({ inputs, output }) {
  return inputs.length || output ? `${inputs.join(", ") || "This page"} → ${output ?? "this page"}` : "";
}

function trouble({ api, missing, available_inputs }) {
  if (missing.length) return `Waiting for ${missing.join(", ")}`;
  if (api === null) return "No MIDI system is in use. The keys on this page need none.";
  return available_inputs.length ? "" : "Plug in a keyboard at any time.";
}
