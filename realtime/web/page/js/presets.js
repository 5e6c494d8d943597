// Loading and saving presets.

import { byId, setOptions } from "./dom.js";

export function attachPresets(server) {
  const select = byId("preset");
  select.onchange = () => select.value && server.send("preset", { name: select.value });
  byId("save-preset").onsubmit = (event) => {
    event.preventDefault();
    server.send("save_preset", { name: event.target.elements.preset.value.trim() });
    event.target.reset();
  };
  server.on("status", ({ presets, preset }) => {
    setOptions(select, [["", "–"], ...presets.map((name) => [name, name])], preset ?? "");
  });
}
