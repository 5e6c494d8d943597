// Range inputs dressed as knobs: drag up or right to raise; arrow keys work as on any slider.

const FULL_TURN_PX = 160;
const CAPTIONS = {
  length_beats: (beats) => (beats === 0 ? "as my phrase" : `${beats} beat${beats === 1 ? "" : "s"}`),
  adventurousness: (share) => `${Math.round(100 * share)}%`,
};

export function showKnob(input, value) {
  const caption = CAPTIONS[input.dataset.control](value);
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
