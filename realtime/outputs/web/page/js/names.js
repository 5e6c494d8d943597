// The server's keys and figures, as a musician would see them printed.

/** "Bb minor" as "B♭ minor", and likewise "Bbm7b5/Ab" and "bVII". */
export const printed = (name) => name.replace(/(?<=[A-G]b*)b|b(?=[\dIViv])/g, "♭").replaceAll("#", "♯");

/** "Bb minor" as "B♭m". */
export const symbol = (name) => printed(name).replace(" major", "").replace(" minor", "m");

export const percent = (share) => `${Math.round(100 * share)}%`;

export const counted = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;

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
