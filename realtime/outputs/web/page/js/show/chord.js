// The chord with its numeral, and the one expected next.

import { byId, setText } from "../dom.js";
import { printed } from "../names.js";

const SURE_CHORD = 0.5; // under a bare melody, a chord is only implied

export function attachChord(server) {
  function show({ name = null, numeral = null, confidence = 0, next = null }) {
    setText("chord-name", printed(name ?? "No chord"));
    setText("numeral", printed(numeral ?? ""));
    setText("next-name", printed(next?.name ?? ""));
    setText("next-numeral", printed(next?.numeral ?? ""));
    byId("chord").style.setProperty("--letters", (name ?? "").length + 0.5 * (numeral ?? "").length + 1);
    byId("chord").classList.toggle("unsure", confidence < SURE_CHORD);
    byId("chord").classList.toggle("none", name === null);
    byId("next").classList.toggle("empty", next === null);
  }

  server.on("chord", show);
  server.on("session", () => show({}));
}
