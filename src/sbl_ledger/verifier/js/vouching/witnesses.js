/** Witnesses' cosignatures, and the results that they cover: "The cosignature" in docs/format.md. */

import { fromBase64, toUtf8, viewOf } from "../bytes.js";
import { heldRuns, titleOf } from "../disclosures/warning.js";
import { Obstacle, ensure } from "../findings.js";
import { isSignature, parseKey } from "../notes.js";

/** @typedef {{key: string, name: string, size: number, seconds: number}} Cosignature */

const COSIGNATURE = 4;
const LAST_SECOND = 253402300799;

/** @param {string} text Any number of keys, with spaces between them. */
export async function witnessKeys(text) {
  const keys = [];
  for (const word of new Set(text.match(/\S+/g))) {
    const key = await parseKey(word, COSIGNATURE);
    if (!key) throw new Obstacle("That is not a witness's whole key. Give the line that it publishes, or none.");
    keys.push(key);
  }
  return keys;
}

/**
 * Each recorded cosignature is that of the key recorded with it, on this ledger's own root.
 * @param {import("../steps/bodies.js").Entry[]} entries
 * @param {import("../steps/tree.js").Tree} tree
 * @param {string} origin
 */
export async function checkCosignatures(entries, tree, origin) {
  /** @type {Cosignature[]} */
  const found = [];
  for (const entry of entries) {
    if (!("body" in entry) || entry.type !== "checkpoint.cosigned/1") continue;
    const { size } = entry.body;
    if (size < 1 || size > entry.index) continue; // the rules refuse it
    const [key, bytes] = [await parseKey(entry.body.key, COSIGNATURE), fromBase64(entry.body.signature)];
    const isFalse = `event ${entry.index}: its cosignature is false`;
    ensure(key && bytes?.length === 72, isFalse);
    const seconds = Number(viewOf(bytes).getBigUint64(0));
    const root = (await tree.root(size)).replace(/../g, (hex) => String.fromCharCode(parseInt(hex, 16)));
    const message = toUtf8(`cosignature/v1\ntime ${seconds}\n${origin}\n${size}\n${btoa(root)}\n`);
    ensure(seconds <= LAST_SECOND && (await isSignature(key.publicKey, bytes.slice(8), message)), isFalse);
    found.push({ key: key.text, name: key.name, size, seconds });
  }
  return found.sort((a, b) => a.size - b.size || a.seconds - b.seconds);
}

/**
 * A run is covered if no later event has its scope, or `data`. Only the reader's keys count.
 * @param {Cosignature[]} cosignatures
 * @param {import("../notes.js").Key[]} keys
 * @param {import("../state.js").State} state
 */
export function coverage(cosignatures, keys, state) {
  const named = keys.map(({ text, name }) => {
    const latest = cosignatures.findLast(({ key }) => key === text);
    ensure(latest, `the witness's key that you gave, ${name}, has cosigned nothing in this bundle`);
    const later = new Set(state.headers.slice(latest.size).map(({ scope }) => scope));
    /** @type {{covered: string[], notCovered: string[]}} */
    const runs = { covered: [], notCovered: [] };
    for (const run of heldRuns(state)) {
      runs[later.has("data") || later.has(`run:${run.index}`) ? "notCovered" : "covered"].push(titleOf(run));
    }
    return { ...latest, ...runs };
  });
  const others = cosignatures.filter(({ key }) => !keys.some(({ text }) => text === key));
  return { named, others: [...new Set(others.map(({ name }) => name))] };
}
