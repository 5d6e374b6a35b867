export const count = (number) => number.toLocaleString("en");

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Rounding must not make a probability look certain. */
export const percent = (chance) => (chance < 0.005 ? "<1%" : chance >= 0.995 ? ">99%" : `${Math.round(chance * 100)}%`);

export function signed(number, digits) {
  const size = Math.abs(number).toFixed(digits);
  return Number(size) ? `${number < 0 ? "−" : "+"}${size}` : size;
}

export const reference = (model) => `${model.name}@${model.version}`;
