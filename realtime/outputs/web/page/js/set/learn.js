// MIDI learn: a row for each action, a button for the first pedal, and a banner while it waits.

import { byId, element } from "../dom.js";
import { actionName } from "../names.js";

export function attachLearn(server) {
  let rows = [];
  let learning = null;
  let wasAskedHere = false;

  function learn(action) {
    wasAskedHere = action !== null;
    server.send("learn", { action });
  }
  const toggle = (action) => learn(learning === action ? null : action);
  const abandon = () => wasAskedHere && learn(null);

  function row(action) {
    const name = actionName(action);
    const bound = element("span", { className: "note" });
    const clear = element("button", { ariaLabel: `Clear ${name}` }, "Clear");
    const button = element("button", { ariaLabel: `Learn ${name}` }, "Learn");
    clear.onclick = () => server.send("unlearn", { action });
    button.onclick = () => toggle(action);
    const item = element("li", {}, element("span", {}, name), bound, clear, button);
    return { action, item, bound, clear, button };
  }

  server.on("session", ({ actions }) => {
    rows = actions.map(row);
    byId("bindings").replaceChildren(...rows.map(({ item }) => item));
  });

  server.on("status", (status) => {
    if (learning && !status.learning) wasAskedHere = false;
    learning = status.learning;
    const boundTo = (action) => status.bindings.filter((own) => own.action === action).map(describe);
    for (const { action, bound, clear, button } of rows) {
      bound.textContent = action === learning ? "Waiting…" : boundTo(action).join(", ");
      clear.hidden = boundTo(action).length === 0;
      button.ariaPressed = String(action === learning);
    }
    const [pedal] = boundTo("cue");
    byId("pedal").textContent = pedal ? `Pedal: ${pedal}` : "Learn a pedal";
    byId("pedal").ariaPressed = String(learning === "cue");
    byId("learning").hidden = learning === null;
    byId("learning-action").textContent = actionName(learning ?? "");
  });

  server.on("offline", () => (byId("learning").hidden = true));
  byId("pedal").onclick = () => toggle("cue");
  byId("cancel-learning").onclick = () => learn(null);
  byId("setup").addEventListener("close", abandon);
  addEventListener("pagehide", abandon);
}

function describe({ controller, note, program }) {
  if (controller !== null) return `CC ${controller}`;
  return note !== null ? `note ${note}` : `program ${program}`;
}
