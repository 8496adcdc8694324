/** An outcome as plain data, which the worker can post to the page. */

import { NOT_DERIVED } from "../disclosures/index.js";
import { dialoguesOf, heldRuns, listed, titleOf } from "../disclosures/warning.js";
import { counted } from "../findings.js";
import { usableTables } from "../tables/index.js";
import { BEYOND_REACH, checked, notChecked, warningTitle } from "./scope.js";
import { tableView } from "./tables.js";

/** @import { Run } from "../state.js" */
/** @import { Acceptance, Refusal } from "../verify.js" */
/** @typedef {ReturnType<typeof accepted>} Accepted */
/** @typedef {Refusal | Accepted} Report */

/** @type {(outcome: Refusal | Acceptance) => Report} */
export const reportOf = (outcome) => (outcome.verdict === "refused" ? outcome : accepted(outcome));

/** @param {Acceptance} acceptance */
function accepted({ verdict, evidence }) {
  const { state, metrics, sha256, gaps } = evidence;
  const tables = usableTables(state)
    .flatMap((name) => metrics.listed.filter(({ metric }) => metric.body.table === name))
    .flatMap(({ metric, table, shown }) => (table ? tableView(evidence, metric, table, shown) : []));
  return {
    verdict,
    sha256,
    gaps,
    tables,
    warnings: evidence.warnings.map(({ code, text }) => ({ code, title: warningTitle(code), text })),
    witnesses: evidence.witnesses,
    people: evidence.people.enrolled.map((person) => ({ ...person, dropped: person.dropped.length })),
    leavesRunsOut: state.seal.body.left_out.length > 0,
    signOff: evidence.signOff,
    notDerived: NOT_DERIVED.map(warningTitle),
    method: heldRuns(state).flatMap(methodOf),
    checked: checked(evidence),
    notChecked: notChecked(evidence),
    beyondReach: BEYOND_REACH,
    about: [
      ["Benchmark, as its owner names it", state.benchmark?.name ?? "none"],
      ["Exported, by the owner's clock", state.seal.time],
      ["The key that you gave", evidence.key],
      ["SHA-256 of the zip", sha256],
      [`Root hash of its ${counted(state.headers.length, "event")}`, evidence.root],
    ],
  };
}

/** @param {Run} run A sentence for its model, and one for each judge. */
function methodOf(run) {
  const dialogues = dialoguesOf(run);
  return [undefined, ...run.judges.keys()].map((rater) => {
    const settings = run.settingsOf(rater)?.body;
    const results = dialogues.flatMap((each) => [
      ...(rater ? each.judgments.filter(({ body }) => body.rater === rater) : each.responses),
    ]);
    const served = listed(results.flatMap(({ body }) => body.call?.model ?? []));
    const facts = [
      rater ? `the judge is the model ${run.judges.get(rater)?.body.model}` : counted(dialogues.length, "dialogue"),
      settings ? "asked and recorded live" : "imported from the owner's files",
      served && `served by ${served}`,
      settings?.temperature && `temperature ${settings.temperature}`,
      settings?.blobs.system && "with a system prompt, which each dialogue shows",
    ];
    return `${titleOf(run, rater)}: ${facts.filter(Boolean).join("; ")}.`;
  });
}
