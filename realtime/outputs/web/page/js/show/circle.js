// The circle of fifths, lit by each key's probability. Clicking a key locks it.

import { byId } from "../dom.js";
import { printed } from "../names.js";

const RINGS = { major: [73, 99], minor: [48, 73] }; // inner and outer radius
const PADLOCK = 17;
const HALF_WEDGE = Math.PI / 12;

export function attachCircle(server) {
  let wedges = [];
  let locked = null;

  server.on("session", ({ keys }) => {
    wedges = keys.map((key) => {
      const group = wedge(key);
      group.onclick = () =>
        locked === key.name ? server.send("unlock_key") : server.send("lock_key", { key: key.name });
      return group;
    });
    byId("circle").replaceChildren(...wedges);
  });

  server.on("key", ({ key, probabilities, locked: isLocked }) => {
    locked = isLocked ? key : null;
    wedges.forEach((group, index) => {
      // The root lets unlikely neighbours glimmer, while the hopeless stay dark.
      const light = key === null ? 0 : Math.max(1.1 * probabilities[index] ** 0.4 - 0.1, 0);
      group.style.setProperty("--light", light.toFixed(3));
      group.classList.toggle("bright", light > 0.55);
      group.classList.toggle("current", group.dataset.key === key);
      group.classList.toggle("locked", group.dataset.key === locked);
    });
    // Drawn last, so that no neighbour covers its outline and glow.
    byId("circle").append(...wedges.filter((group) => group.matches(".current:not(:last-child)")));
  });
}

function wedge({ name, sharps }) {
  const [tonic, mode] = name.split(" ");
  const [inner, outer] = RINGS[mode];
  const angle = 2 * HALF_WEDGE * sharps;
  const at = (radius, turn) => [radius * Math.sin(angle + turn), -radius * Math.cos(angle + turn)];
  const outline = `M${at(outer, -HALF_WEDGE)} A${outer},${outer} 0 0 1 ${at(outer, HALF_WEDGE)}
    L${at(inner, HALF_WEDGE)} A${inner},${inner} 0 0 0 ${at(inner, -HALF_WEDGE)} Z`;
  const [x, y] = at((inner + outer) / 2, 0);
  const label = shape("text", { x, y }, printed(tonic), shape("tspan", {}, mode === "minor" ? "m" : ""));
  const [left, top] = at(outer, -HALF_WEDGE).map((length) => length - PADLOCK / 2);
  const padlock = shape("image", { href: "padlock.svg", x: left, y: top, width: PADLOCK, height: PADLOCK });
  return shape("g", { class: mode, "data-key": name }, shape("path", { d: outline }), label, padlock);
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}
