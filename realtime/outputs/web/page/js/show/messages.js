// Sideman's notices and warnings.

import { byId, element } from "../dom.js";

const SHOWN_MS = 6000;
const MOST_SHOWN = 3;

/** Without the name of the sender, which is this page. */
export const plainly = (message) => message.replace(/^Refused a command from this socket: (.)/, (_, first) => first.toUpperCase());

export function say({ type, message }) {
  const log = byId("messages");
  const line = element("p", { className: type }, plainly(message));
  log.append(line);
  if (log.children.length > MOST_SHOWN) log.firstElementChild.remove();
  log.togglePopover(false); // shown afresh, it rises above an open drawer
  log.togglePopover(true);
  setTimeout(() => line.remove(), SHOWN_MS);
}

export function attachMessages(server) {
  server.on("notice", say);
  server.on("warning", say);
}
