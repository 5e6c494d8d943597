// The server's names for keys, set in a musician's type.

/** "Bb minor" as "B♭ minor". */
export const printed = (name) => name.replace(/^([A-G])b/, "$1♭").replace("#", "♯");

/** "Bb minor" as "B♭m". */
export const symbol = (name) => printed(name).replace(" major", "").replace(" minor", "m");
