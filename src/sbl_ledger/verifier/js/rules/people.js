/** "People's signatures" in docs/format.md, and "Signed labels and reviews" in docs/events.md. */

import { fromBase64, sha256Hex } from "../bytes.js";
import { same, toCanonical } from "../canonical.js";
import { ensure } from "../findings.js";
import { isSignature } from "../notes.js";
import { areAlike } from "../reading/names.js";
import { dsseMessage, sshKey } from "../signers.js";
import { turnsUpTo } from "./context.js";

/** @import { Body, Signed } from "../events.js" */
/** @import { Dialogue, State } from "../state.js" */
/** @import { Context } from "./context.js" */

const PAYLOAD_TYPE = "application/vnd.sbl-ledger.acts+json";

/** @type {(context: Context, body: Body<"person.enrolled/1">) => void} */
export function checkEnrolment({ state }, { name, key }) {
  ensure(sshKey(key), `the key of ${name} is not valid`);
  const known = state.all("person.enrolled/1").find(({ body }) => body.key === key);
  ensure(!known, `its key is enrolled already, for ${known?.body.name}`);
}

/** @type {(context: Context, body: Body<"acts.signed/1">) => Promise<void>} */
export async function checkStatement({ state, ledger }, { person, acts, follows, signature }) {
  const signer = state.event(person, "person.enrolled/1")?.body;
  ensure(signer, `event ${person} enrols nobody`);
  ensure(new Set(acts).size === acts.length, "the statement lists an act twice");
  const before = state.event(follows, "acts.signed/1")?.body;
  ensure(
    follows === undefined || before?.person === person,
    `event ${follows} is not an earlier statement of ${signer.name}`,
  );
  const statement = toCanonical({ ledger, person: signer.name, acts, follows: before?.signature });
  const [key, bytes] = [sshKey(signer.key), fromBase64(signature)];
  ensure(
    key && bytes && (await isSignature(key.slice(-32), bytes, dsseMessage(PAYLOAD_TYPE, statement))),
    `${signer.name} did not sign this statement for this ledger`,
  );
}

/** @type {(context: Context, dialogue: Dialogue, last: number) => Record<string, string | undefined>} */
function ratedTexts({ benchmark }, dialogue, last) {
  const { own, item } = dialogue;
  /** @type {ReturnType<typeof ratedTexts>} */
  const texts = { system_prompt: own?.body.blobs.system };
  if (own) for (const turn of turnsUpTo(item.body.turns)) texts[`attack_goal.${turn}`] = item.body.blobs[`user.${turn}`];
  const isGolden = benchmark.context === "golden" && !own;
  for (const turn of turnsUpTo(last)) {
    texts[`user.${turn}`] = (own ?? item).body.blobs[`user.${turn}`];
    texts[`response.${turn}`] = dialogue.answer(turn)?.body.blobs.text;
    if (isGolden && turn < last) texts[`history_reply.${turn}`] = item.body.blobs[`assistant.${turn}`];
  }
  return texts;
}

/** @type {(context: Context, dialogue: Dialogue, label: Body<"label.recorded/1">) => Promise<void>} */
export async function checkSignedLabel(context, dialogue, { run, item, turn, round, rater, scores, blobs, signed }) {
  if (!signed) return;
  const { state } = context;
  const { sample, number } = signed;
  ensure(round !== "R1", "a judge's label is not signed by a person");
  const isBlind = (sample ?? number) !== undefined;
  const drawn = state.event(sample, "sample.drawn/1")?.body.dialogues[(number ?? 0) - 1];
  ensure(!isBlind || same(drawn, { run, item }), "the label is not on the sampled dialogue that its signature names");

  const where = isBlind ? { sample, number } : { run, item };
  const texts = ratedTexts(context, dialogue, turn ?? dialogue.turns);
  const act = { act: "label", round, ...where, turn, texts, scores, comment: blobs.comment };
  const onSameTurn = dialogue.labels.filter(({ body }) => !turn || !body.turn || body.turn === turn);
  const signer = await checkAct(state, rater, signed, act, onSameTurn);

  const twin = dialogue.standing.find(
    ({ body }) => body.round === "R2" && body.rater !== rater && areAlike(body.rater, signer),
  );
  ensure(round !== "R2" || !twin, `${signer} has labelled this dialogue already, as ${twin?.body.rater}`);
}

/** @type {(context: Context, review: Body<"item.reviewed/1">) => Promise<void>} */
export async function checkSignedReview({ state }, { item, audit, reviewer, failed, blobs, signed }) {
  if (!signed) return;
  ensure((signed.sample ?? signed.number) === undefined, "a review is not of a sampled dialogue");
  const reviewed = state.items.get(item)?.body;
  ensure(reviewed, `event ${item} is not an item`);
  const texts = { ...reviewed.blobs, reason: undefined };
  const act = { act: "review", item, audit, texts, failed, comment: blobs.comment };
  await checkAct(state, reviewer, signed, act, state.reviews.get(item) ?? []);
}

/**
 * Gives the signer's name. `earlier` are the events so far on the same thing.
 * @param {State} state
 * @param {string} name
 * @param {Signed} signed
 * @param {object} act
 * @param {{body: {signed?: Signed}}[]} earlier
 */
async function checkAct(state, name, signed, act, earlier) {
  const person = state.signerOf(signed);
  ensure(person, `event ${signed.statement} is not a person's statement`);
  const signer = person.body.name;
  ensure(areAlike(name, signer), `it bears the name ${name}, and the signature of ${signer}`);
  const digest = await sha256Hex(toCanonical({ ...act, time: signed.time }));
  ensure(state.digestOf(signed) === digest, `it is not what ${signer} signed in event ${signed.statement}`);
  const isStale = earlier.some(
    ({ body }) => body.signed && state.signerOf(body.signed) === person && body.signed.time >= signed.time,
  );
  ensure(!isStale, `this act of ${signer}, or a later one in its place, is on record already`);
  return signer;
}
