// Range inputs dressed as knobs: drag up or right to raise; arrow keys work as on any slider.

import { counted, percent } from "../names.js";

const FULL_TURN_PX = 160;
const CAPTIONS = {
  length_beats: (count) => (count === 0 ? "as my phrase" : counted(count, "beat")),
  trade_bars: (count) => counted(count, "bar"),
};

let gripped = null;

export const isGripped = (input) => input === gripped;

export function showKnob(input, value) {
  const caption = (CAPTIONS[input.dataset.control] ?? percent)(value);
  input.parentElement.style.setProperty("--share", Math.min((value - input.min) / (input.max - input.min), 1));
  input.closest(".knob").querySelector("output").value = input.ariaValueText = caption;
}

export function attachKnobs() {
  for (const dial of document.querySelectorAll(".dial")) {
    const input = dial.querySelector("input");
    input.addEventListener("input", () => showKnob(input, input.valueAsNumber));
    dial.onpointerdown = (grip) => {
      grip.preventDefault(); // or the drag selects text, and the next one drags that text away
      const first = input.valueAsNumber;
      gripped = input;
      dial.setPointerCapture(grip.pointerId);
      dial.onlostpointercapture = () => (gripped = dial.onpointermove = null);
      dial.onpointermove = ({ clientX, clientY }) => {
        const before = input.value;
        const travel = clientX - grip.clientX + grip.clientY - clientY;
        input.value = first + ((input.max - input.min) * travel) / FULL_TURN_PX;
        if (input.value !== before) input.dispatchEvent(new Event("input"));
      };
    };
  }
}
