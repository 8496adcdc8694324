/** A person's sign-off on the bundle: "The attestation" in docs/format.md. */

import { fromBase64, fromUtf8, toHex } from "../bytes.js";
import { NOT_DERIVED } from "../disclosures/index.js";
import { Obstacle, ensure } from "../findings.js";
import { isSignature } from "../notes.js";
import { boolean, integer, list, mapping, oneOf, record, text } from "../shapes.js";
import { dsseMessage, fingerprintOf, sshKey } from "../signers.js";

const PAYLOAD_TYPE = "application/vnd.in-toto+json";

/**
 * A record that ignores its other members.
 * @type {<R extends import("../shapes.js").Members>(members: R) => ReturnType<typeof record<R>>}
 */
const part = (members) => (value) =>
  record(members)(Object.fromEntries(Object.keys(members).map((member) => [member, Object(value)[member]])));

const words = text(/^/, "text");
const name = text(/^(?! )\P{Cc}{1,200}(?<! )$/u, "a name");
const envelopeShape = part({
  payloadType: oneOf(PAYLOAD_TYPE),
  payload: words,
  signatures: list(part({ sig: words }), 1, 100),
});
const resultShape = part({
  table: words,
  model: words,
  variant: words,
  repeat: integer(),
  keys: mapping(words, words),
  n: integer(),
  missing: integer(),
});
const statementShape = part({
  _type: oneOf("https://in-toto.io/Statement/v1"),
  subject: list(part({ digest: part({ sha256: words }) }), 1, 1),
  predicateType: oneOf("urn:sbl-ledger:sign-off:v1"),
  predicate: part({
    signer: part({ name, key: words }),
    statement: text(/^.{1,10000}$/su, "a statement"),
    time: text(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/, "a time"),
    verifier: name,
    ledger: part({ origin: name, size: integer(), root: name, anchored: boolean }),
    results: list((value) => ({ ...resultShape(value), rater: Object(value).rater, value: Object(value).value })),
    warnings: part({ accepted: list(name), unaccepted: list(name) }),
  }),
});

/** @param {string} given In either alphabet of base64. */
function decoded(given) {
  const standard = given.replaceAll("-", "+").replaceAll("_", "/");
  const bytes = fromBase64(standard.padEnd(Math.ceil(given.length / 4) * 4, "="));
  ensure(bytes, "malformed base64");
  return bytes;
}

/**
 * Point 1 of the specification, which needs no bundle.
 * @param {Blob | undefined} file
 * @param {string} signer
 */
export async function openSignOff(file, signer) {
  if (!file && !signer.trim()) return undefined;
  if (!file) throw new Obstacle("Choose the sign-off too, or leave the signer's key empty.");
  const key = sshKey(signer.trim());
  if (!key) throw new Obstacle("Give the signer's key, from them: one line that starts with “ssh-ed25519”.");
  let payload, signatures, statement;
  try {
    ensure(file.size <= 16 << 20, "too large");
    const envelope = envelopeShape(JSON.parse(await file.text()));
    payload = decoded(envelope.payload);
    signatures = envelope.signatures.map(({ sig }) => decoded(sig));
    statement = statementShape(JSON.parse(fromUtf8(payload) ?? ""));
  } catch {
    throw new Obstacle("The file that you chose as a sign-off is not one.");
  }
  const message = dsseMessage(PAYLOAD_TYPE, payload);
  const signed = await Promise.all(signatures.map((signature) => isSignature(key.slice(-32), signature, message)));
  const isTheirs = signed.includes(true) && `${sshKey(statement.predicate.signer.key)}` === `${key}`;
  ensure(isTheirs, "the signer's key that you gave did not sign this sign-off, or it was changed since");
  const fingerprint = await fingerprintOf(key);
  return { ...statement.predicate, sha256: statement.subject[0].digest.sha256, fingerprint };
}

/** @typedef {NonNullable<Awaited<ReturnType<typeof openSignOff>>>} SignOff */

/** @param {Omit<SignOff["results"][number], "value">} result */
const identity = ({ table, model, variant, repeat, rater, keys, n, missing }) =>
  JSON.stringify([table, model, variant, repeat, { rater }, Object.entries(keys).sort(), n, missing]);

/**
 * Points 2 to 4. Of the warnings, only the kinds that this page derives are compared. The signer may have had
 * other people's keys than the reader, so a warning that rests on those alone is not.
 * @param {SignOff} signOff
 * @param {{sha256: string, origin: string, size: number, root: string}} bundle
 * @param {import("../tables/results.js").Result[]} results
 * @param {{code: string, isOfReader?: boolean}[]} warnings
 */
export function checkSignOff(signOff, bundle, results, warnings) {
  const { origin, size, root } = signOff.ledger;
  const isOfRoot = toHex(fromBase64(root) ?? new Uint8Array()) === bundle.root;
  const isOfCheckpoint = origin === bundle.origin && size === bundle.size && isOfRoot;
  ensure(signOff.sha256 === bundle.sha256 && isOfCheckpoint, "the sign-off is about another bundle");

  const stated = new Map(signOff.results.map((result) => [identity(result), result.value]));
  const areTheSame = results.every(({ table, run, rater = null, keys, cell }) => {
    const value = stated.get(identity({ ...cell, ...run.opened.body, table: table.name, rater, keys }));
    const [top, bottom = 1] = cell.value?.split("/").map(Number) ?? [];
    return top === undefined ? value === null : typeof value === "number" && Math.abs(value - top / bottom) <= 1e-9;
  });
  ensure(areTheSame && signOff.results.length === results.length, "the results in the sign-off are not the bundle's");

  const listed = [...signOff.warnings.accepted, ...signOff.warnings.unaccepted];
  const standing = warnings.filter(({ isOfReader }) => !isOfReader).map(({ code }) => code);
  const possible = [...standing, ...NOT_DERIVED, "unsigned-people"];
  const isEach = standing.every((code) => listed.includes(code)) && listed.every((code) => possible.includes(code));
  ensure(isEach && new Set(listed).size === listed.length, "the warnings in the sign-off are not the bundle's");
}
