/**
 * What "verified" means on this page. Each step is the module of its name in steps/.
 *
 * 1. bundle      The zip has the files that its seal lists, and no others.
 * 2. bodies      Every event is here, each body is the one that its header names, and none is left out unduly.
 * 3. tree        The headers hash to the root of each checkpoint.
 * 4. signatures  An authorised key signed each checkpoint, and the reader's key is among the signers.
 * 5. blobs       Every text is here and has its hash, unless it is erased or withheld.
 * 6. rules       No event breaks a rule that can move a number. Each judge's label follows from its raw reply,
 *                and each signed label or review is what its person signed.
 * 7. metrics     Each cell of `scores`, `asr` and `rates` comes out the same again, and so do their CSV files.
 *
 * vouching/ checks witnesses' cosignatures, and a person's sign-off if the reader gives one. It also finds
 * whose labels and reviews are signed with the keys that the reader gives.
 *
 * The verdict is `refused` if a step fails or cannot run, and `unchecked` if all ran but a text that one needed is
 * absent. So `unchecked`, like `verified`, always means that the reader's key signed these bytes.
 */

import { sha256Hex } from "./bytes.js";
import { warnings } from "./disclosures/index.js";
import { Fault, Gaps, Obstacle } from "./findings.js";
import { keepWithinLimit } from "./limits.js";
import { parseKey } from "./notes.js";
import { Context } from "./rules/context.js";
import { State } from "./state.js";
import { checkPresence, readBlobs } from "./steps/blobs.js";
import { readEvents } from "./steps/bodies.js";
import { openBundle } from "./steps/bundle.js";
import { checkMetrics } from "./steps/metrics.js";
import { replay } from "./steps/rules.js";
import { checkSignatures } from "./steps/signatures.js";
import { Tree, checkRoots } from "./steps/tree.js";
import { headline } from "./tables/index.js";
import { peopleOf, peoplesKeys } from "./vouching/people.js";
import { checkSignOff, openSignOff } from "./vouching/sign_off.js";
import { checkCosignatures, coverage, witnessKeys } from "./vouching/witnesses.js";

/** @import { Advance, Step } from "./findings.js" */

/**
 * What the reader brings.
 * @typedef {object} Given
 * @property {Blob} file
 * @property {string} key
 * @property {string} [witnesses] Their keys.
 * @property {string} [people] The keys of raters and reviewers.
 * @property {Blob} [signOff]
 * @property {string} [signer] The key of whoever signed off.
 */

/**
 * @typedef {object} Refusal
 * @property {"refused"} verdict
 * @property {Step | undefined} step The one that stopped, if any had begun.
 * @property {boolean} isFault Whether the bundle is at fault. Otherwise it could not be checked here.
 * @property {string} reason
 */

/** @typedef {Awaited<ReturnType<typeof takeSteps>>} Evidence What the steps have established. */
/** @typedef {{verdict: "verified" | "unchecked", evidence: Evidence}} Acceptance */

/**
 * @param {Given} given
 * @param {(step: Step, share: number) => void} onProgress
 * @returns {Promise<Refusal | Acceptance>}
 */
export async function verify(given, onProgress = () => {}) {
  /** @type {Step | undefined} */
  let current;
  try {
    const evidence = await takeSteps(given, (step) => {
      onProgress((current = step), 0);
      return (done, total) => onProgress(step, done / total);
    });
    return { verdict: evidence.gaps.length ? "unchecked" : "verified", evidence };
  } catch (error) {
    const isFault = error instanceof Fault;
    const reason = isFault || error instanceof Obstacle ? error.message : `The check broke off: ${error}`;
    return { verdict: "refused", step: current, isFault, reason };
  }
}

/** @param {string} text */
async function readersKey(text) {
  if (!text.trim())
    throw new Obstacle("Give the public key of the bundle's owner. Without it, anyone could have made the bundle.");
  const key = await parseKey(text.replace(/\s/g, ""));
  if (key) return key;
  if (text.includes("PRIVATE"))
    throw new Obstacle("That is a private key, which nobody should pass on. Give the public one.");
  throw new Obstacle(
    "That is not a whole public key. One is a single line: a name, “+”, 8 characters, “+”, and 44 more.",
  );
}

/**
 * @param {Given} given
 * @param {(step: Step) => Advance} begin
 */
async function takeSteps(given, begin) {
  if (!globalThis.crypto?.subtle)
    throw new Obstacle("A browser lends its cryptography only to a page that is on your disk, or at an https address.");
  const key = await readersKey(given.key);
  const witnesses = await witnessKeys(given.witnesses ?? "");
  const known = await peoplesKeys(given.people ?? "");
  const signOff = await openSignOff(given.signOff, given.signer ?? "");
  keepWithinLimit(given.file.size, "it takes");
  const gaps = new Gaps();

  const opening = begin("bundle");
  const bytes = new Uint8Array(await given.file.arrayBuffer());
  const sha256 = await sha256Hex(bytes);
  const bundle = await openBundle(bytes, opening);
  const { entries, leaves, notes } = await readEvents(bundle, begin("bodies"));

  const tree = await Tree.of(leaves, begin("tree"));
  const checkpoints = await checkRoots(notes, tree);

  begin("signatures");
  const { origin, isRetired } = await checkSignatures(entries, checkpoints, key);
  const cosignatures = await checkCosignatures(entries, tree, origin);

  const blobs = await readBlobs(bundle.blobs, begin("blobs"));
  checkPresence(entries, blobs, bundle.seal.body.withheld);
  if (bundle.seal.body.withheld)
    gaps.add("The owner withheld every text: prompts, responses and judges' replies", bundle.seal.index);

  const state = new State(bundle.seal, blobs);
  const ledgerId = await tree.root(1);
  const reread = await replay(entries, new Context(ledgerId, state, gaps), begin("rules"));

  const metrics = checkMetrics(state, bundle.tables, begin("metrics"));

  const root = await tree.root(tree.size);
  const results = state.benchmark ? headline(state) : [];
  const people = await peopleOf(state, known);
  const standing = state.benchmark ? warnings(state, results, people) : [];
  if (signOff) checkSignOff(signOff, { sha256, origin, size: tree.size, root }, results, standing);

  return {
    sha256,
    origin,
    key: key.text,
    isRetired,
    tree,
    root,
    state,
    texts: blobs.size,
    reread,
    metrics,
    gaps: gaps.sentences,
    warnings: standing,
    witnesses: coverage(cosignatures, witnesses, state),
    people,
    signOff,
  };
}
