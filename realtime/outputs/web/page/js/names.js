// The server's keys and figures, as a musician would see them printed.

/** "Bb minor" as "B♭ minor". */
export const printed = (name) => name.replace(/^([A-G])b/, "$1♭").replace("#", "♯");

/** "Bb minor" as "B♭m". */
export const symbol = (name) => printed(name).replace(" major", "").replace(" minor", "m");

export const percent = (share) => `${Math.round(100 * share)}%`;

const ACTIONS = {
  cue: "Answer now",
  repeat: "Again",
  mute: "Just listen",
  forget: "Forget last phrase",
  accompany: "Accompany me",
};

/** A pedal's action, in the words of the button that does the same. */
export const actionName = (action) =>
  ACTIONS[action] ?? action.replace("_", " ").replace(/^./, (first) => first.toUpperCase());
