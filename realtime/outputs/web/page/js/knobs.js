// Range inputs dressed as knobs: drag up or right to raise; arrow keys work as on any slider.

import { percent } from "./names.js";

const FULL_TURN_PX = 160;

const beats = (count) => (count === 0 ? "as my phrase" : `${count} beat${count === 1 ? "" : "s"}`);

export function showKnob(input, value) {
  const caption = input.dataset.control === "length_beats" ? beats(value) : percent(value);
  input.parentElement.style.setProperty("--share", Math.min(value / input.max, 1));
  input.closest(".knob").querySelector("output").value = input.ariaValueText = caption;
}

export function attachKnobs() {
  for (const dial of document.querySelectorAll(".dial")) {
    const input = dial.querySelector("input");
    input.addEventListener("input", () => showKnob(input, input.valueAsNumber));
    dial.onpointerdown = (grip) => {
      const gripped = input.valueAsNumber;
      dial.setPointerCapture(grip.pointerId);
      dial.onlostpointercapture = () => (dial.onpointermove = null);
      dial.onpointermove = ({ clientX, clientY }) => {
        const before = input.value;
        const travel = clientX - grip.clientX + grip.clientY - clientY;
        input.value = gripped + (input.max * travel) / FULL_TURN_PX;
        if (input.value !== before) input.dispatchEvent(new Event("input"));
      };
    };
  }
}
