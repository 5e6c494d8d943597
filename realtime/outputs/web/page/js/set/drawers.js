// Opening Set up and Takes. What a small screen has no room for moves to the top of Set up.

import { byId } from "../dom.js";

export function attachDrawers() {
  for (const name of ["setup", "takes"]) byId(`open-${name}`).onclick = () => byId(name).showModal();

  const homes = [...document.querySelectorAll("[data-spare]")].map((part) => [part, part.parentElement, part.nextSibling]);
  const small = matchMedia("(max-width: 700px), (max-height: 560px)"); // as in small.css
  small.onchange = () => {
    for (const [part, home, next] of homes) {
      if (small.matches) byId("spare").prepend(part);
      else home.insertBefore(part, next);
    }
    byId("spare").hidden = !small.matches;
  };
  small.onchange();
}
