// The key and its scale in large type, how sure Sideman is of it, and the keys before it.

import { byId, element, setText } from "../dom.js";
import { percent, printed, symbol } from "../names.js";

const SHOWN_KEYS = 12;
const SETTLED_S = 4; // a key that lasted less was a guess on the way

export function attachKey(server) {
  let earlier = []; // the latest first
  let present = {};

  function hear(time_s, key) {
    if (key === present.key) return;
    const wasSettled = present.key && time_s - present.time_s >= SETTLED_S;
    if (wasSettled && earlier[0] !== present.key) earlier = [present.key, ...earlier].slice(0, SHOWN_KEYS);
    if (key === null) earlier = [];
    present = { key, time_s };
  }

  server.on("catch_up", ({ keys }) => {
    [earlier, present] = [[], {}];
    for (const [time_s, key] of keys) hear(time_s, key);
  });

  server.on("key", (event) => {
    const { key, tonic, confidence, locked, major_probability: major } = event;
    const scale = event.scale ?? "";
    const [letter = "", accidental = ""] = printed(tonic ?? "");
    document.title = key ? `${printed(tonic)} ${scale} · Sideman` : "Sideman";
    byId("reading").classList.toggle("known", key !== null);
    byId("key").style.setProperty("--letters", scale.length);
    setText("tonic", letter);
    setText("accidental", accidental);
    setText("scale", scale);
    setText("confidence", locked ? "Locked" : percent(confidence));
    byId("confidence").classList.toggle("locked", locked);
    byId("confidence-bar").style.setProperty("--share", confidence);
    setText("leaning", major < 0.5 ? `${percent(1 - major)} minor` : `${percent(major)} major`);
    byId("leaning-bar").style.setProperty("--share", major);
    hear(event.time, key);
    const before = earlier.slice(earlier[0] === key ? 1 : 0);
    byId("history").replaceChildren(...before.map((name) => element("li", {}, symbol(name))));
  });
}
