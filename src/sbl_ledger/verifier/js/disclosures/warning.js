/** What the modules of this folder share. */

import { grouped } from "../tables/cells.js";
import { selectedRuns } from "../tables/question.js";

/** @import { Run, State } from "../state.js" */
/** @import { Result } from "../tables/results.js" */
/** @import { People } from "../vouching/people.js" */

/**
 * Without a run it bears on all. One that `isOfReader` stands or falls by the keys that the reader gave.
 * @typedef {{text: string, events: number[], run?: Run, rater?: string, isOfReader?: boolean}} Finding
 */
/** @typedef {(state: State, results: Result[], people: People) => Iterable<Finding>} Finder */

const MOST_NAMED = 6;

/** @param {State} state Its runs that the bundle holds. */
export const heldRuns = (state) => selectedRuns(state, {});

/** @param {Run} run */
export const dialoguesOf = (run) => [...run.dialogues.values()];

/** @param {Run} run Its responses and judgments, in their order. */
export const repliesOf = (run) =>
  dialoguesOf(run)
    .flatMap((each) => [...each.responses, ...each.judgments])
    .sort((a, b) => a.index - b.index);

/** @param {{body: object}} event Nobody, for the model's own. */
export const raterOf = ({ body }) => /** @type {{rater?: string}} */ (body).rater;

/** @param {import("../events.js").Call | undefined} call Reading 1 records only the ending. */
export const isCut = (call) =>
  call?.reading === undefined
    ? /^(length|max_tokens|model_context_window_exceeded)$/.test(call?.finish ?? "")
    : !!call.cut;

/** @type {(run: Run, rater?: string) => string} */
export function titleOf(run, rater) {
  const { model, variant, repeat } = run.opened.body;
  const extras = [variant !== "default" && `variant ${variant}`, repeat !== 1 && `repeat ${repeat}`].filter(Boolean);
  return `${model}${extras.length ? ` (${extras.join(", ")})` : ""}${rater ? `, judged by ${rater}` : ""}`;
}

/** @type {(run: Run, rater: string | undefined, what: string, events: number[]) => Finding} */
export const about = (run, rater, what, events) => ({ text: `${titleOf(run, rater)}: ${what}`, events, run, rater });

/** @type {<T extends {rater?: string, reason: string}>(rows: T[]) => Iterable<T[]>} */
export const byReason = (rows) => grouped(rows, ({ rater = "", reason }) => `${rater}\n${reason}`).values();

/** @param {string[]} names The first few, as in "a, b and c". */
export function listed(names) {
  const all = [...new Set(names)];
  const shown =
    all.length > MOST_NAMED ? [...all.slice(0, MOST_NAMED - 1), `${all.length - MOST_NAMED + 1} more`] : all;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join("");
}
