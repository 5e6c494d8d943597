// Loading a preset, and saving a preset or a style under a name.

import { byId, setOptions } from "../dom.js";

export function attachPresets(server) {
  const select = byId("preset");
  const replace = byId("replace");
  let loaded = "";
  let saving = null; // a form keeps its name until Sideman says that it is saved

  function save(form, fields) {
    saving = form;
    replace.hidden = true;
    server.send(form.dataset.save, { name: form.querySelector("input").value.trim(), ...fields });
  }

  for (const form of document.querySelectorAll("[data-save]")) {
    form.onsubmit = (event) => {
      event.preventDefault();
      save(form);
    };
  }
  replace.onclick = () => save(replace.form, { replace: true });
  replace.form.oninput = () => (replace.hidden = true);
  select.onchange = () => {
    if (select.value) server.send("preset", { name: select.value });
    select.value = loaded;
  };

  server.on("status", ({ presets, preset }) => {
    loaded = preset ?? "";
    setOptions(select, [["", "–"], ...presets.map((name) => [name, name])], loaded);
  });
  server.on("notice", ({ message }) => {
    if (!message.startsWith("Saved")) return;
    saving?.reset();
    saving = null;
  });
  // Only the server knows which names count as the same, and which presets may be replaced.
  server.on("warning", ({ message }) => {
    if (saving === replace.form && message.includes("already a preset")) replace.hidden = false;
  });
}
