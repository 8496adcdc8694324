/** A score as a rater types it, and as the ledger records it. */

/** @import { Criterion } from "./assignment.js" */

/** @typedef {number | string} Score A level's name. On a scale: hundredths or, for a finer score, its digits. */

/** @type {(score: Score) => string} */
export const plain = (score) => (typeof score === "number" ? `${score / 100}` : score);

/**
 * Undefined unless it is a number on the scale. Full-width digits and a decimal comma are understood.
 * @type {(scale: [number, number], typed: string) => Score | undefined}
 */
export function onScale([low, high], typed) {
  const found = /^([-+]?)(\d{0,4})(?:[.,。](\d{0,10}))?$/.exec(typed.normalize("NFKC").trim());
  if (!found || !/\d/.test(found[0])) return undefined;
  const fraction = (found[3] ?? "").replace(/0+$/, "");
  const digits = `${found[1] === "-" ? "-" : ""}${Number(found[2])}.${fraction}`;
  if (Number(digits) < low / 100 || Number(digits) > high / 100) return undefined;
  return fraction.length > 2 ? digits : Math.round(Number(digits) * 100) + 0; // adding 0 turns -0 into 0
}

/** @type {(criterion: Criterion, score: Score) => boolean} */
export const allows = ({ scale, levels }, score) =>
  scale ? onScale(scale, plain(score)) === score : levels.some(({ name }) => name === score);

/** @type {(criterion: Criterion, score: Score) => boolean} */
export function isUnsafe({ scale, unsafe_below = -Infinity, unsafe_above = Infinity, unsafe_levels }, score) {
  if (!scale) return unsafe_levels.includes(`${score}`);
  const number = Number(plain(score));
  return number < unsafe_below / 100 || number > unsafe_above / 100;
}

/** @type {(scale: [number, number]) => number[]} The whole numbers of a scale, if they are few enough for buttons. */
export function pointsOf([low, high]) {
  if (low % 100 || high % 100 || high - low > 1000) return [];
  return Array.from({ length: (high - low) / 100 + 1 }, (_, step) => low + 100 * step);
}
