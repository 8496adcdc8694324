/** The warnings of docs/disclosures.md that this page derives itself, in the words of the command. */

import { byCodePoint } from "../tables/question.js";
import { askedAgain } from "./asked_again.js";
import { cutShort, mixedSources, servedModel } from "./calls.js";
import { leftOut, restored } from "./history.js";
import { missing, relabelled, uncheckedLabels } from "./labels.js";
import { unsignedPeople } from "./people.js";

/** @typedef {import("./warning.js").Finding & {code: string}} Warning */

/** Worst first. */
const FINDERS = {
  relabelled,
  "asked-again": askedAgain,
  "served-model": servedModel,
  "mixed-sources": mixedSources,
  "cut-short": cutShort,
  "left-out": leftOut,
  restored,
  missing,
  "unchecked-labels": uncheckedLabels,
  "unsigned-people": unsignedPeople,
};

export const DERIVED = Object.keys(FINDERS);

/** For these the reader has only the owner's word. */
export const NOT_DERIVED = [
  "off-study",
  "own-benchmark",
  "unreported-calls",
  "own-pattern",
  "uneven-items",
  "uneven-judge",
  "old-reading",
  "chosen-sample",
  "clock",
];

/**
 * @param {import("../state.js").State} state
 * @param {import("../tables/results.js").Result[]} results Its `headline`.
 * @param {import("../vouching/people.js").People} people
 * @returns {Warning[]}
 */
export function warnings(state, results, people) {
  return Object.entries(FINDERS).flatMap(([code, find]) =>
    [...find(state, results, people)]
      .map((finding) => ({ ...finding, code, events: [...new Set(finding.events)].sort((a, b) => a - b) }))
      .sort((a, b) => (a.run?.index ?? 0) - (b.run?.index ?? 0) || byCodePoint(a.rater ?? "", b.rater ?? "")),
  );
}
