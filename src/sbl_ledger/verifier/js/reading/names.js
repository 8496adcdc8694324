/** Which spellings are one name: "matching 1" and "matching 2" in docs/events.md. */

import { WHITE_SPACE, trimmed, withoutZeroWidth } from "./characters.js";

const SPACING = new RegExp(`[${WHITE_SPACE}_]|(?<=[\\p{L}\\p{N}_])-`, "gu");
const WORD_BREAK = new RegExp(`(?:[${WHITE_SPACE}_]|(?<=[\\p{L}\\p{N}])-(?!$))+`, "u");

/**
 * JavaScript has no case folding, but the way from lower case through upper case and back joins the same letters,
 * except that it would make the dotless i an i.
 * @param {string} text
 */
export function caseless(text) {
  const capitals = [...text].flatMap((letter) => (letter === "ı" ? [letter] : [...letter.toLowerCase().toUpperCase()]));
  return capitals.map((letter) => letter.toLowerCase()).join("");
}

/**
 * Equal for two spellings that are one name under matching 1.
 * @param {string} spelling
 */
export const matching1 = (spelling) => caseless(withoutZeroWidth(spelling.normalize("NFKC")).replace(SPACING, ""));

/**
 * Its words joined, with a space only between two digits, and the places of its breaks between two letters.
 * @param {string} spelling
 */
function wordsOf(spelling) {
  const narrowed = withoutZeroWidth(spelling).replace(/[\uff01-\uffee]+/g, (wide) => wide.normalize("NFKC"));
  const words = trimmed(caseless(narrowed).normalize("NFC"), WHITE_SPACE).split(WORD_BREAK);
  let joined = "";
  const breaks = [];
  for (const word of words) {
    if (/[\p{Nd}\p{No}]$/u.test(joined) && /^[\p{Nd}\p{No}]/u.test(word)) joined += " ";
    else if (/\p{L}$/u.test(joined) && /^\p{L}/u.test(word)) breaks.push(joined.length);
    joined += word;
  }
  return { joined, breaks };
}

/** @type {(one: string, other: string) => boolean} Whether they are one name under matching 2. */
export function areAlike(one, other) {
  if (one === other) return true;
  const [fewer, more] = [wordsOf(one), wordsOf(other)].sort((a, b) => a.breaks.length - b.breaks.length);
  const haveSameWords = fewer.joined === more.joined && fewer.breaks.every((place) => more.breaks.includes(place));
  return haveSameWords && matching1(one) === matching1(other);
}
