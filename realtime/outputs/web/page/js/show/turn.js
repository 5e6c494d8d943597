// Whose turn it is, or why it is nobody's. Until Sideman is there, no control can be worked.

import { byId, setText } from "../dom.js";
import { now } from "../server.js";

const TURNS = {
  listening: "Your turn",
  answering: "Sideman answers",
  muted: "Just listening",
  loading: "Getting ready",
  offline: "Waiting for Sideman",
};
const HAND_OVER_S = 15; // after compiling, the socket closes and the real server opens it again

export function attachTurn(server) {
  let loading_s = -Infinity;

  function show(turn) {
    const isAway = turn === "loading" || turn === "offline";
    document.body.dataset.turn = turn;
    setText("turn", TURNS[turn]);
    byId("loading").hidden = turn !== "loading";
    for (const part of document.querySelectorAll("nav, .panel, .time, #circle, dialog section")) {
      part.toggleAttribute("inert", isAway);
    }
    for (const note of document.querySelectorAll(".away")) note.hidden = !isAway;
  }

  server.on("status", ({ turn, controls }) => {
    loading_s = -Infinity;
    show(controls.mute ? "muted" : turn);
  });
  server.on("offline", () => show(now() - loading_s < HAND_OVER_S ? "loading" : "offline"));
  server.on("loading", ({ done, total }) => {
    loading_s = now();
    show("loading");
    setText("loading-count", `${done} of ${total}`);
    byId("loading-bar").style.setProperty("--share", done / total);
  });
  show("offline");
}
