// Tempo, metre and the beat, and the countdown in a trade.

import { byId, element, setText } from "../dom.js";
import { counted } from "../names.js";
import { now } from "../server.js";

const LAPSE_BEATS = 2.5; // with no beat, after which the count has stopped

/** The beat of a compound metre is a dotted crotchet. */
function beatsIn(metre) {
  const [count, unit] = metre.split("/").map(Number);
  return unit === 8 ? count / 3 : count;
}

/** `onBeat` is given each beat as it is shown, and null when the count stops. */
export function attachBeat(server, onBeat) {
  let sureBar = 0;
  let lapse;
  let turnEnds_s = -Infinity; // Sideman's bars, which may outlast its notes

  function show({ time, place, metre, tempo_bpm, bar_confidence, beats_left }) {
    const [beats, period_s, isSure] = [beatsIn(metre), 60 / tempo_bpm, bar_confidence >= sureBar];
    const lamps = Array.from({ length: beats }, (_, index) => element("i", { className: index + 1 === place ? "lit" : "" }));
    byId("lamps").replaceChildren(...lamps);
    byId("lamps").style.setProperty("--beats", beats);
    byId("beat").className = isSure ? "counting" : "counting unsure";
    setText("metre", isSure ? metre : `${metre}?`);
    setText("tempo", String(Math.round(tempo_bpm)));
    countDown(beats_left, beats, time < turnEnds_s - period_s / 2);
    onBeat({ time_s: server.pageTime(time), place, beats, period_s, isSure });
    clearTimeout(lapse);
    lapse = setTimeout(stop, 1000 * LAPSE_BEATS * period_s);
  }

  function stop() {
    byId("beat").className = "";
    countDown(null);
    onBeat(null);
  }

  server.on("session", (session) => (sureBar = session.sure_bar));
  server.on("catch_up", ({ notes }) => (turnEnds_s = Math.max(...(notes.answer ?? []).map((own) => own.time + own.duration))));
  server.on("beat", (beat) => setTimeout(() => show(beat), 1000 * (server.pageTime(beat.time) - now())));
  server.on("answer", ({ bar_line, bars, metre, tempo_bpm, bar_sure }) => {
    turnEnds_s = bar_line + (bars * beatsIn(metre) * 60) / tempo_bpm;
    byId("unsure-bar").hidden = bar_sure;
  });
  server.on("answer_end", ({ interrupted }) => {
    if (interrupted) turnEnds_s = -Infinity;
    byId("unsure-bar").hidden = true;
  });
  server.on("status", ({ controls }) => controls.cue === "bars" || countDown(null));
  server.on("offline", () => {
    byId("unsure-bar").hidden = true;
    stop();
  });
}

/** In bars, and through the last bar in beats. */
function countDown(left, beats, isSidemans) {
  const countdown = byId("countdown");
  countdown.hidden = !(left > 0);
  if (countdown.hidden) return;
  countdown.className = isSidemans ? "sidemans" : "";
  countdown.classList.toggle("last-bar", left <= beats);
  setText("countdown-whose", isSidemans ? "Your turn in" : "Sideman in");
  setText("countdown-left", left <= beats ? String(left) : counted(Math.ceil(left / beats), "bar"));
}
