// MIDI learn: a row for each action, with whatever is bound to it.

import { byId, element } from "./dom.js";

export function attachLearn(server) {
  let rows = [];
  let learning = null;

  function row(action) {
    const name = action.replace("_", " ");
    const bound = element("span", { className: "note" });
    const clear = element("button", { ariaLabel: `Clear ${name}` }, "Clear");
    const learn = element("button", { ariaLabel: `Learn ${name}` }, "Learn");
    clear.onclick = () => server.send("unlearn", { action });
    learn.onclick = () => server.send("learn", { action: learning === action ? null : action });
    const item = element("li", {}, element("span", {}, name), bound, clear, learn);
    return { action, item, bound, clear, learn };
  }

  server.on("session", ({ actions }) => {
    rows = actions.map(row);
    byId("bindings").replaceChildren(...rows.map(({ item }) => item));
  });

  server.on("status", (status) => {
    learning = status.learning;
    for (const { action, bound, clear, learn } of rows) {
      const bindings = status.bindings.filter((binding) => binding.action === action);
      bound.textContent = action === learning ? "Waiting…" : bindings.map(describe).join(", ");
      clear.hidden = bindings.length === 0;
      learn.ariaPressed = String(action === learning);
    }
  });
}

function describe({ controller, note, program }) {
  if (controller !== null) return `CC ${controller}`;
  return note !== null ? `note ${note}` : `program ${program}`;
}
