// Loading a preset, and saving a preset or a style under a name.

import { byId, setOptions } from "./dom.js";

export function attachPresets(server) {
  const select = byId("preset");
  select.onchange = () => select.value && server.send("preset", { name: select.value });
  for (const form of document.querySelectorAll("[data-save]")) {
    form.onsubmit = (event) => {
      event.preventDefault();
      server.send(form.dataset.save, { name: form.querySelector("input").value.trim() });
      form.reset();
    };
  }
  server.on("status", ({ presets, preset }) => {
    setOptions(select, [["", "–"], ...presets.map((name) => [name, name])], preset ?? "");
  });
}
