// Instruments by frequency modulation: a tine piano for the player, a soft reed for the answer,
// a plucked bass, a mellow organ for the chords, and a wood block.

const TIMBRES = {
  player: { ratio: 1, brightness: 2.2, mellowed: 0.25, attack_s: 0.003, decay_s: 1.1, held: 0, level: 0.2, pan: -0.15 },
  answer: { ratio: 2, brightness: 1.7, mellowed: 0.55, attack_s: 0.014, decay_s: 0.3, held: 0.5, level: 0.2, pan: 0.2 },
  bass: { ratio: 1, brightness: 2.6, mellowed: 0.45, attack_s: 0.006, decay_s: 0.45, held: 0.15, level: 0.3, pan: 0 },
  chords: { ratio: 3, brightness: 0.7, mellowed: 0.4, attack_s: 0.02, decay_s: 0.7, held: 0.35, level: 0.13, pan: 0.35 },
  click: { ratio: 2.76, brightness: 1.5, mellowed: 0.1, attack_s: 0.001, decay_s: 0.025, held: 0, level: 0.5, pan: 0 },
};
const CLICK_PITCHES = { 76: 91, 77: 84 }; // General MIDI's high and low wood blocks
const RELEASE_S = 0.06; // a time constant, as are the decays
const LONGEST_S = 12;
const ROOM_S = 1.8;

export class Voice {
  #oscillators;
  #damper;
  #start_s;
  #release_s = Infinity;

  constructor(context, output, { part, pitch, velocity }, start_s) {
    const timbre = TIMBRES[part];
    if (part === "click") pitch = CLICK_PITCHES[pitch] ?? pitch;
    const frequency = 440 * 2 ** ((pitch - 69) / 12);
    const force = velocity / 127;
    const depth = 2 ** ((60 - pitch) / 30); // low strings ring longer and richer
    const carrier = new OscillatorNode(context, { frequency });
    const modulator = new OscillatorNode(context, { frequency: Math.min(frequency * timbre.ratio, 2e4) });

    const deviation = frequency * timbre.brightness * (0.3 + force) * Math.min(depth, 1.6);
    const colour = new GainNode(context, { gain: deviation });
    colour.gain.setTargetAtTime(deviation * timbre.mellowed, start_s, 0.16);

    const peak = timbre.level * (0.12 + force ** 1.6);
    const envelope = new GainNode(context, { gain: 0 });
    envelope.gain.setTargetAtTime(peak, start_s, timbre.attack_s / 2);
    envelope.gain.setTargetAtTime(peak * timbre.held, start_s + 3 * timbre.attack_s, timbre.decay_s * depth);

    this.#damper = new GainNode(context);
    const place = new StereoPannerNode(context, { pan: timbre.pan });
    modulator.connect(colour).connect(carrier.frequency);
    carrier.connect(envelope).connect(this.#damper).connect(place).connect(output);
    carrier.onended = () => place.disconnect();

    this.#start_s = start_s;
    this.#oscillators = [carrier, modulator];
    for (const oscillator of this.#oscillators) oscillator.start(start_s);
  }

  /** It may be called again with another time; one before the start cancels the note. */
  release(time_s) {
    const release_s = Math.min(time_s, this.#start_s + LONGEST_S);
    this.#damper.gain.cancelScheduledValues(Math.min(release_s, this.#release_s));
    this.#release_s = release_s;
    this.#damper.gain.setTargetAtTime(0, release_s, RELEASE_S);
    const stop_s = release_s < this.#start_s ? release_s : release_s + 8 * RELEASE_S;
    for (const oscillator of this.#oscillators) oscillator.stop(stop_s);
  }
}

/** Where voices plug in: a small room, and a limiter for forearm clusters. */
export function mixer(context) {
  const length = Math.round(ROOM_S * context.sampleRate);
  const buffer = new AudioBuffer({ length, numberOfChannels: 2, sampleRate: context.sampleRate });
  for (const channel of [0, 1]) {
    const echo = (_, at) => (2 * Math.random() - 1) * (1 - at / length) ** 4;
    buffer.copyToChannel(Float32Array.from({ length }, echo), channel);
  }
  const input = new GainNode(context);
  const limiter = new DynamicsCompressorNode(context, { threshold: -10, knee: 8, ratio: 12 });
  input.connect(limiter).connect(context.destination);
  input
    .connect(new BiquadFilterNode(context, { frequency: 3200 }))
    .connect(new ConvolverNode(context, { buffer }))
    .connect(new GainNode(context, { gain: 0.45 }))
    .connect(limiter);
  return input;
}
