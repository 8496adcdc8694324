/** What was checked and what was not, in the reader's words. */

import { NOT_DERIVED } from "../disclosures/index.js";
import { counted } from "../findings.js";

/** @import { Evidence } from "../verify.js" */

/** @type {Record<string, string>} */
const WARNS_THAT = {
  relabelled: "ratings were taken back, corrected or overruled",
  "asked-again": "a model or a judge got a second try",
  "served-model": "more than one model answered under one name",
  "mixed-sources": "some results were recorded live, and others imported",
  "cut-short": "answers were cut short",
  "left-out": "the bundle leaves out some of what was tested",
  restored: "the record went on from a backup",
  missing: "some dialogues have no rating",
  "unchecked-labels": "some ratings cannot be followed to their texts",
  "off-study": "a test departs from the plan that was registered for it",
  "own-benchmark": "the questions, the judge's instructions or the thresholds are not the published benchmark's",
  "unreported-calls": "the model was called more often than the results show",
  "own-pattern": "a judge's replies were read in a way of the owner's own",
  "uneven-items": "two models were asked different versions of a question",
  "uneven-judge": "one judge had other instructions for one model than for another",
  "old-reading": "today's release would read a reply otherwise",
  "chosen-sample": "the owner could have picked a sample",
  "unsigned-people": "what is in people's names is not confirmed by them",
  clock: "the dates are out of order",
};

/** @type {Record<string, string>} By the first word of their types, the events whose own rules are not replayed. */
const NOT_REPLAYED = {
  "draft.": "how items were drafted",
  "item.reviewed": "whether reviews came in their turn, and from others than the authors",
  "audit.": "the audits of items",
  "dataset.": "whether the items of a release had passed review",
  "study.": "the registered studies, and whether they passed",
  "call.": "the calls that a proxy saw, and their ties to results",
  "lengths.": "the lengths of items",
  "vocabulary.": "the vocabulary of items",
  "claims.": "the audits of published figures",
  "checkpoint.timestamped": "the timestamps",
};

export const BEYOND_REACH = [
  "That a response came from the model named. The owner says so.",
  "That a rating came from the person named, unless they signed it with a key that you have from them.",
  "That a judge or a rater was right. You can read what they said.",
  "That nothing was tried elsewhere first, such as the same test, or another seed for a random draw.",
  "That this is the owner's newest record, or their only one.",
];

/** @type {(code: string) => string} */
export function warningTitle(code) {
  const words = WARNS_THAT[code];
  return words ? `${words[0].toUpperCase()}${words.slice(1)} (${code})` : code;
}

/** @param {Evidence} evidence */
export function checked({ state, texts, metrics, reread, people, isRetired }) {
  const cells = [...metrics.recomputed.values()].reduce((sum, { body }) => sum + body.cells.length, 0);
  const names = new Set([...metrics.recomputed.values()].map(({ body }) => body.table));
  const signed = people.work.filter(({ person }) => person).length;
  const sentences = [
    isRetired
      ? "The key that you gave signed an earlier part, and handed over to the key that signed the rest."
      : "The key that you gave signed the record.",
    `None of its ${counted(state.headers.length, "event")} was changed, and none that belongs in the bundle is absent.`,
    texts > 0 && `${counted(texts, "text is", "texts are")} as signed.`,
    "The rules that can move a number hold. For one, a turn has one answer, and a rater rates it once.",
    reread.requests > 0 &&
      `${counted(reread.requests, "request")} to models and judges asked what the items and settings give.`,
    reread.judgments > 0 &&
      `${counted(reread.judgments, "reply", "replies")} of judges gave the recorded ratings when read again.`,
    signed > 0 && `${counted(signed, "rating or review is", "ratings or reviews are")} as people's own keys signed.`,
    cells > 0 && `${counted(cells, "number")} came out the same when counted again (${[...names].join(", ")}).`,
  ];
  return sentences.filter((sentence) => typeof sentence === "string");
}

/** @param {Evidence} evidence */
export function notChecked({ state, metrics }) {
  const absent = state.headers.filter((header) => !("body" in header));
  /** @param {string} type */
  const absentOf = (type) => absent.filter((header) => header.type === type).length;
  const runs = state.seal.body.left_out.length;
  const [tables, calls] = [absentOf("metric.computed/1"), absentOf("call.forwarded/1")];
  const draws = state.all("sample.drawn/1").filter(({ body }) => body.runs.some((run) => state.runs.get(run)?.leftOut));
  const others = new Set(metrics.others.map(({ body }) => body.table));
  const types = [...new Set(state.headers.map(({ type }) => type))];
  const unplayed = Object.keys(NOT_REPLAYED).filter((start) => types.some((type) => type.startsWith(start)));
  const sentences = [
    "The report, the README and the lineage in the zip. Their words and figures are signed, but are the owner's word.",
    "The intervals (margins of error) in its CSV files.",
    others.size > 0 && `Its other tables: ${[...others].join(", ")}.`,
    runs > 0 && `${counted(runs, "run")} that the bundle leaves out.`,
    tables > 0 && `${counted(tables, "earlier table")} that it leaves out with them.`,
    draws.length > 0 && `${counted(draws.length, "draw")} of dialogues for people to rate, from runs that it leaves out.`,
    calls > 0 && `${counted(calls, "call")} that a proxy saw, and that the bundle leaves out.`,
    unplayed.length > 0 && `Beyond their signatures: ${unplayed.map((start) => NOT_REPLAYED[start]).join("; ")}.`,
    `The ${NOT_DERIVED.length} kinds of warning that are listed under “Warnings” as the owner's word.`,
  ];
  return sentences.filter((sentence) => typeof sentence === "string");
}
