// Whose turn it is, and Sideman's notices and warnings.

import { byId, element } from "./dom.js";

const TURNS = { listening: "Your turn", answering: "Sideman answers", offline: "Waiting for Sideman" };
const SHOWN_MS = 6000;
const MOST_SHOWN = 3;

export function attachMessages(server) {
  function showTurn(turn) {
    document.body.dataset.turn = turn;
    if (byId("turn").textContent !== TURNS[turn]) byId("turn").textContent = TURNS[turn];
  }

  function say({ type, message }) {
    const log = byId("messages");
    const line = element("p", { className: type }, message);
    log.append(line);
    if (log.children.length > MOST_SHOWN) log.firstElementChild.remove();
    log.togglePopover(false); // shown afresh, it rises above the set-up drawer
    log.togglePopover(true);
    setTimeout(() => line.remove(), SHOWN_MS);
  }

  server.on("status", ({ turn }) => showTurn(turn));
  server.on("offline", () => showTurn("offline"));
  server.on("notice", say);
  server.on("warning", say);
}
