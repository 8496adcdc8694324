/** The file that a rater hands in, as `import labels` reads it. It holds no private key. */

/** @import { Assignment, Part, Subject } from "./assignment.js" */
/** @import { Label } from "./labels.js" */
/** @import { KeyPair } from "./openssh.js" */
/** @import { Score } from "./scores.js" */

import { fromBase64, sha256Hex, toBase64 } from "../../verifier/js/bytes.js";
import { toCanonical } from "../../verifier/js/canonical.js";
import { isSignature } from "../../verifier/js/notes.js";
import { dsseMessage, sshKey } from "../../verifier/js/signers.js";
import { hashOf, idOf } from "./assignment.js";
import { lineOf, sign } from "./keys.js";
import { Refusal } from "./refusal.js";

/** @typedef {Subject & {scores: Record<string, Score>, comment?: string, time: string}} Act */
/** @typedef {{ledger: string, person: string, acts: Act[]}} Statement */
/** @typedef {Statement & {format: string, key: string, comments: Record<string, string>, signature: string}} Signed */

const FORMAT = "sbl-ledger signed labels 1";
const PAYLOAD_TYPE = "application/vnd.sbl-ledger.acts+json";
const MOST_BYTES = 256 << 20;

/** @param {Statement} statement */
async function messageOf({ ledger, person, acts }) {
  const digests = await Promise.all(acts.map((act) => sha256Hex(toCanonical(act))));
  return dsseMessage(PAYLOAD_TYPE, toCanonical({ ledger, person, acts: digests }));
}

/** @type {(assignment: Assignment, given: {part: Part, label: Label}[], pair: KeyPair) => Promise<string>} */
export async function writeSigned({ ledger, person }, given, pair) {
  /** @type {Record<string, string>} */
  const comments = {};
  const acts = [];
  for (const { part, label } of given) {
    const words = label.comment.trim().replace(/\p{Surrogate}/gu, "\ufffd");
    const comment = words ? await hashOf(words) : undefined;
    if (comment) comments[comment] = words;
    const scores = Object.fromEntries(label.scores);
    acts.push({ act: "label", round: "R2", ...part.subject, scores, comment, time: label.time });
  }
  const signature = toBase64(await sign(pair, await messageOf({ ledger, person, acts })));
  const signed = { format: FORMAT, ledger, person, key: lineOf(pair), acts, comments, signature };
  return `${JSON.stringify(signed, null, 1)}\n`;
}

/** @type {(file: Blob) => Promise<Signed>} */
async function parsed(file) {
  const signed = file.size <= MOST_BYTES && (await file.text().then(JSON.parse).catch(() => undefined));
  if (signed?.format !== FORMAT) throw new Refusal("notLabels");
  return signed;
}

/** @type {(signed: Signed) => Promise<boolean>} */
async function isIntact(signed) {
  const [wire, signature] = [sshKey(signed.key), fromBase64(signed.signature)];
  for (const { comment } of signed.acts) {
    if (comment && (await hashOf(signed.comments[comment])) !== comment) return false;
  }
  return Boolean(wire && signature && (await isSignature(wire.slice(-32), signature, await messageOf(signed))));
}

/**
 * The file's key, and its labels by the ids of their parts.
 * @type {(assignment: Assignment, file: Blob) => Promise<{key: string, found: Map<string, Label>}>}
 */
export async function readSigned(assignment, file) {
  const signed = await parsed(file);
  if (!(await isIntact(signed).catch(() => false))) throw new Refusal("changed");
  if (signed.person !== assignment.person) throw new Refusal("otherRater");
  const isOfSample = signed.acts.every((act) => act.sample === assignment.sample);
  if (signed.ledger !== assignment.ledger || !isOfSample) throw new Refusal("otherSample");
  const found = new Map();
  for (const act of signed.acts) {
    const comment = act.comment ? signed.comments[act.comment] : "";
    found.set(await idOf(assignment, act), { scores: new Map(Object.entries(act.scores)), comment, time: act.time });
  }
  return { key: signed.key, found };
}
