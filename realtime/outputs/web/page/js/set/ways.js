// The five ways to play. Each is a few of the controls, and hides those that do nothing in it.

import { byId, element, setOptions, setText } from "../dom.js";
import { counted } from "../names.js";

const WAYS = {
  listen: {
    name: "Just listen",
    sets: { mute: true },
    hint: () => "Play anything. Sideman names the key, chord and beat, and is muted.",
  },
  call: {
    name: "Call and response",
    sets: { mute: false, cue: "pause", accompany: "auto" },
    hint: ({ cue }) => `Play a phrase, then ${cue === "pause" ? "pause" : "press Answer now"}. Sideman answers it.`,
  },
  trade: {
    name: "Trade",
    sets: { mute: false, cue: "bars" },
    hint: ({ trade_bars }) => `Play ${counted(trade_bars, "bar")} in time. Sideman takes as many, and counts you back in.`,
  },
  solo: {
    name: "Solo over my chords",
    sets: { mute: false, cue: "solo" },
    hint: () => "Play chords in time. Sideman solos over them after two bars.",
  },
  accompany: {
    name: "Accompany me",
    sets: { mute: false, cue: "manual", accompany: "always" },
    hint: ({ chart, pulse }) =>
      chart.trim() && pulse !== "free"
        ? "Play along. Bass and chords keep to the chart."
        : "Play a tune in time. Bass and chords join once the bar is clear.",
  },
};

const isAccompanying = ({ cue, accompany }) => cue === "manual" && accompany === "always";

function wayOf(controls) {
  if (controls.mute) return "listen";
  return isAccompanying(controls) ? "accompany" : ({ bars: "trade", solo: "solo" }[controls.cue] ?? "call");
}

/** What an element's `data-when` may name, beside the ways. It is shown if any of them holds. */
function conditions(controls) {
  const plays = !controls.mute;
  return {
    [wayOf(controls)]: true,
    plays,
    pause: plays && controls.cue === "pause",
    chart: controls.chart !== "",
    fixed: controls.pulse === "fixed",
    click: controls.click,
    "own-clock": controls.pulse !== "clock",
    backing: plays && controls.accompany !== "off",
    "bass-channel": ![0, controls.channel].includes(controls.bass_channel),
    "chords-channel": ![0, controls.channel].includes(controls.chords_channel),
  };
}

export function attachWays(server) {
  const list = byId("way");
  let controls;

  function choose(way) {
    const leaves = way !== "listen" && isAccompanying(controls) ? { accompany: "auto" } : {};
    server.send("set", { controls: { ...leaves, ...WAYS[way].sets } });
  }

  const radios = Object.entries(WAYS).map(([value, { name }]) => {
    const radio = element("input", { type: "radio", name: "way", value, onchange: () => choose(value) });
    byId("ways").append(element("label", {}, radio, name));
    return radio;
  });
  list.onchange = () => choose(list.value);

  server.on("status", (status) => {
    controls = status.controls;
    const [way, holds] = [wayOf(controls), conditions(controls)];
    for (const radio of radios) radio.checked = radio.value === way;
    setOptions(list, Object.entries(WAYS).map(([value, { name }]) => [value, name]), way);
    setText("hint", WAYS[way].hint(controls));
    for (const part of document.querySelectorAll("[data-when]")) {
      part.hidden = !part.dataset.when.split(" ").some((condition) => holds[condition]);
    }
  });
}
