// The server's keys and figures, as a musician would see them printed.

/** "Bb minor" as "B♭ minor". */
export const printed = (name) => name.replace(/^([A-G])b/, "$1♭").replace("#", "♯");

/** "Bb minor" as "B♭m". */
export const symbol = (name) => printed(name).replace(" major", "").replace(" minor", "m");

export const percent = (share) => `${Math.round(100 * share)}%`;
