/** What the page was given to show: the data block that `assignment.py` writes. */

import { sha256Hex } from "../../verifier/js/bytes.js";
import { toCanonical } from "../../verifier/js/canonical.js";
import { encodeText } from "../../verifier/js/reading/text.js";

/**
 * @typedef {object} Criterion Numbers are in hundredths.
 * @property {string} name
 * @property {[number, number]} [scale]
 * @property {{name: string}[]} levels
 * @property {number} [unsafe_below]
 * @property {number} [unsafe_above]
 * @property {string[]} unsafe_levels
 */
/** @typedef {{role: string, text: string}} Said */
/** @typedef {{number: number, topic?: string, rubric?: number, said: Said[]}} Dialogue */
/**
 * @typedef {object} Assignment
 * @property {string} ledger
 * @property {number} sample
 * @property {string} name
 * @property {string} person
 * @property {boolean} by_turn
 * @property {"min" | "mean" | "last"} combine
 * @property {Criterion[]} criteria
 * @property {string} [instructions]
 * @property {string[]} rubrics
 * @property {Dialogue[]} dialogues
 * @property {number} left_out
 */
/** @typedef {{sample: number, number: number, turn?: number, texts: Record<string, string>}} Subject */
/**
 * @typedef {object} Part What gets one label: a dialogue, or one turn of it.
 * @property {Said[]} said What is shown since the part before.
 * @property {Subject} subject Its place, and the hashes of all that is shown up to its end.
 * @property {string} id
 */

/** @type {(text: string) => Promise<string>} */
export const hashOf = (text) => sha256Hex(encodeText(text));

/**
 * A label that is kept under this name fits no other ledger, rater, sample or texts.
 * @type {(assignment: Assignment, subject: Subject) => Promise<string>}
 */
export const idOf = ({ ledger, person }, { sample, number, turn, texts }) =>
  sha256Hex(toCanonical({ ledger, person, sample, number, turn, texts }));

/** @type {(assignment: Assignment, dialogue: Dialogue) => Promise<Part[]>} */
export async function partsOf(assignment, { number, said }) {
  const hashes = await Promise.all(said.map(async ({ role, text }) => [role, await hashOf(text)]));
  const ends = assignment.by_turn
    ? said.flatMap(({ role }, at) => (role.startsWith("response.") ? [at + 1] : []))
    : [said.length];
  const parts = ends.map(async (end, at) => {
    const turn = assignment.by_turn ? at + 1 : undefined;
    const subject = { sample: assignment.sample, number, turn, texts: Object.fromEntries(hashes.slice(0, end)) };
    return { said: said.slice(ends[at - 1] ?? 0, end), subject, id: await idOf(assignment, subject) };
  });
  return Promise.all(parts);
}
