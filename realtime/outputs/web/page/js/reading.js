// The key in large type, how sure Sideman is of it, and the keys before it.

import { byId, element } from "./dom.js";
import { percent, printed, symbol } from "./names.js";

const RECENT_KEYS = 12;

export function attachReading(server) {
  let recent = []; // ending with the present key
  let shown;

  server.on("session", (session) => {
    recent = session.recent_keys;
    shown = undefined;
  });

  server.on("key", (event) => {
    if (event.key !== shown) showKey(event);
    const major = event.major_probability;
    byId("confidence").textContent = event.locked ? "Locked" : percent(event.confidence);
    byId("confidence-bar").style.setProperty("--share", event.confidence);
    byId("leaning").textContent = major < 0.5 ? `${percent(1 - major)} minor` : `${percent(major)} major`;
    byId("leaning-bar").style.setProperty("--share", major);
  });

  function showKey({ key, tonic, mode }) {
    shown = key;
    if (key === null) recent = [];
    else if (recent.at(-1) !== key) recent = [...recent, key].slice(-RECENT_KEYS);
    const [letter = "", accidental = ""] = printed(tonic ?? "");
    document.title = key ? `${printed(key)} · Sideman` : "Sideman";
    byId("key").parentElement.classList.toggle("known", key !== null);
    byId("tonic").replaceChildren(letter, element("sup", {}, accidental));
    byId("mode").textContent = mode;
    const before = recent.slice(0, -1).reverse();
    byId("history").replaceChildren(...before.map((name) => element("li", {}, symbol(name))));
  }
}
