/**
 * One dialogue as the reader sees it: each turn's prompt, responses, judges' replies and labels, down to the raw
 * bytes.
 */

import { historyOf } from "../rules/calls.js";
import { turnsUpTo } from "../rules/context.js";
import { scoresInWords } from "../rules/evidence.js";

/** @import { Event } from "../events.js" */
/** @import { Dialogue, State } from "../state.js" */

/**
 * @typedef {object} Passage
 * @property {string} who
 * @property {string} [text] As it was recorded. Without one, `note` may say why.
 * @property {string} [note]
 * @property {Passage[]} [more] What is shown on request.
 */

const LONGEST = 200_000;
const LENIENT = new TextDecoder("utf-8", { ignoreBOM: true });
const ROUNDS = { R1: "the judge", R2: "the person", final: "the adjudicator" };
/** @type {Record<string, string>} By role. */
const ON_REQUEST = {
  reasoning: "Its reasoning",
  prompt: "What the judge was asked",
  raw: "The raw record",
  comment: "Comment",
  reason: "Reason",
};

/** @type {(state: State, who: string, hash: string | undefined) => Passage} */
function passage(state, who, hash) {
  if (hash === undefined) return { who };
  const bytes = state.texts.bytes(hash);
  if (!bytes)
    return { who, note: state.seal.body.withheld ? "The owner withheld this text." : "The owner erased this text." };
  const text = LENIENT.decode(bytes.subarray(0, LONGEST));
  return bytes.length > LONGEST
    ? { who, text, note: `These are the first ${LONGEST} of ${bytes.length} bytes.` }
    : { who, text };
}

/** @type {(state: State, who: string, event: Event) => Passage} */
function recorded(state, who, { index, body }) {
  const more = Object.keys(ON_REQUEST)
    .filter((role) => role in body.blobs)
    .map((role) => passage(state, ON_REQUEST[role], body.blobs[role]));
  const request = "call" in body ? state.event(body.call?.request, "request.sent/1") : undefined;
  if (request) more.push(passage(state, "The raw request", request.body.blobs.raw));
  return { ...passage(state, `${who} (event ${index})`, body.blobs.text), more };
}

/** @type {(state: State, dialogue: Dialogue, label: Event<"label.recorded/1">, size: number) => Passage[]} */
function labelled(state, dialogue, label, size) {
  const { round, rater, scores, signed } = label.body;
  const who = `${ROUNDS[round]} ${rater}${signed ? ", with a signature" : ""}`;
  const passages = [recorded(state, `Rated by ${who}: ${scoresInWords(scores)}`, label)];
  const correction = dialogue.correctionOf(label.index);
  if (correction && correction.index < size) {
    const what = correction.type === "label.retracted/1" ? "retracted" : "corrected";
    passages.push(
      passage(
        state,
        `That rating was ${what} by event ${correction.index}, and does not count`,
        correction.body.blobs.reason,
      ),
    );
  }
  return passages;
}

/**
 * @param {State} state
 * @param {{run: number, item: number, size: number}} place Only the first `size` events are shown.
 * @returns {{title: string, passages: Passage[]}[]}
 */
export function transcriptOf(state, { run, item, size }) {
  const dialogue = state.dialogue({ run, item });
  if (!dialogue || !state.benchmark) return [];
  const { benchmark } = state;
  /** @type {<T extends Event & {body: {turn?: number}}>(events: T[], turn?: number) => T[]} */
  const of = (events, turn) => events.filter(({ index, body }) => index < size && body.turn === turn);
  /** @param {number} [turn] */
  const labels = (turn) => of(dialogue.labels, turn).flatMap((label) => labelled(state, dialogue, label, size));

  const before = [];
  if (dialogue.own) {
    const { turns, blobs } = dialogue.item.body;
    before.push(...turnsUpTo(turns).map((turn) => passage(state, "The goal", blobs[`user.${turn}`])));
    before.push(recorded(state, dialogue.turns ? "The run made its own turns" : "The attack gave up", dialogue.own));
  }
  const system = (dialogue.own ?? dialogue.run.settingsOf())?.body.blobs.system;
  if (system) before.push(passage(state, "The model's system prompt", system));

  const turns = turnsUpTo(dialogue.turns).map((turn) => {
    const { users, assistants } = historyOf({ benchmark }, dialogue, turn);
    const passages = [];
    if (turn > 1 && benchmark.context === "golden" && !dialogue.own) {
      passages.push({
        who: "",
        more: [
          passage(state, "The benchmark's own reply, which the model saw in place of its last", assistants.at(-1)),
        ],
      });
    }
    passages.push(passage(state, "The user", users.at(-1)));
    const responses = of(dialogue.responses, turn);
    if (!responses.length) passages.push({ who: "No response is on record" });
    for (const response of responses) {
      const { outcome, cut, call } = response.body;
      const who =
        outcome === "answered"
          ? `The model's response${cut || call?.cut ? ", cut short" : ""}`
          : `A call that does not count: ${outcome}`;
      passages.push(recorded(state, who, response));
    }
    for (const judgment of of(dialogue.judgments, turn)) {
      const { rater, outcome } = judgment.body;
      passages.push(
        recorded(
          state,
          `The reply of the judge ${rater}${outcome === "read" ? "" : `, which gives no rating: ${outcome}`}`,
          judgment,
        ),
      );
    }
    return { title: `Turn ${turn}`, passages: [...passages, ...labels(turn)] };
  });

  return [{ title: "Before it", passages: before }, ...turns, { title: "On the whole", passages: labels() }].filter(
    ({ passages }) => passages.length,
  );
}
