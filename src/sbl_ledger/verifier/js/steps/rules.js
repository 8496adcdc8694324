/**
 * Replayed in order, no event breaks a rule that can move a number. Each label of a judge follows from its raw reply.
 */

import { TYPES } from "../events.js";
import { ensure, placed } from "../findings.js";
import { checkRequest, checkSettings } from "../rules/calls.js";
import {
  checkBenchmark,
  checkExtension,
  checkItem,
  checkJudge,
  checkPlan,
  checkRelease,
  checkRubric,
  checkRun,
} from "../rules/catalogue.js";
import { checkSample } from "../rules/draws.js";
import { checkJudgment, checkLabel, checkOwnDialogue, checkResponse, checkRetraction } from "../rules/evidence.js";
import { checkErasure, checkExport, checkMetric, checkMetricRetraction, checkSize } from "../rules/keeping.js";
import { checkEnrolment, checkSignedLabel, checkSignedReview, checkStatement } from "../rules/people.js";

/** @import { Event, Header } from "../events.js" */
/** @import { Advance } from "../findings.js" */
/** @import { Context } from "../rules/context.js" */

/**
 * Folds the events into the state, each once it has passed its rules. Gives how many texts were read again.
 * @type {(entries: (Event | Header)[], context: Context, advance: Advance) => Promise<Context["reread"]>}
 */
export async function replay(entries, context, advance) {
  for (const entry of entries) {
    const { awaited } = context;
    context.awaited = undefined;
    try {
      if (awaited) {
        const isItsLabel =
          "body" in entry && entry.type === "label.recorded/1" && entry.body.judgment === awaited.judgment.index;
        ensure(
          isItsLabel && entry.scope === awaited.judgment.scope,
          "the judgment before it has a verdict, but no label",
        );
      }
      if ("body" in entry) {
        checkCommon(context, entry);
        await checkOwn(context, entry, awaited);
      }
    } catch (error) {
      throw placed(error, `event ${entry.index}`);
    }
    context.state.add(entry);
    if (entry.index % 200 === 0) advance(entry.index, entries.length);
  }
  return context.reread;
}

/** @param {Event} event */
function scopeOf(event) {
  if (event.type === "text.erased/1") return event.body.within;
  if (event.type === "run.opened/1") return `run:${event.index}`;
  return "run" in event.body ? `run:${event.body.run}` : TYPES[event.type].within;
}

/** @type {(context: Context, event: Event) => void} */
function checkCommon(context, event) {
  const { index, type, scope, body } = event;
  ensure(scope === scopeOf(event), `its scope is ${scope}, where it must be ${scopeOf(event)}`);
  ensure((index === 0) === (type === "ledger.created/1"), "event 0, and no other, creates the ledger");
  const needsBenchmark = !["ledger", "calls"].includes(scope) && type !== "benchmark.adopted/1";
  ensure(!needsBenchmark || context.state.benchmark, "the ledger has no benchmark yet");
  for (const role in body.blobs) ensure(TYPES[type].roles.test(role), "it has a text that no such event has");
  for (const role of TYPES[type].needs) ensure(role in body.blobs, `its ${role} is absent`);
  if ("source" in body && body.source) ensure(context.files.has(body.source.file), "its source was never recorded");
}

/** @type {(context: Context, event: Event, awaited: Context["awaited"]) => void | Promise<void>} */
function checkOwn(context, event, awaited) {
  /** @param {{run: number}} body */
  function runOf({ run }) {
    const found = context.state.runs.get(run);
    ensure(found, `event ${run} is not a run`);
    return found;
  }

  /** @type {(body: {run: number, item: number, turn?: number}) => import("../state.js").Dialogue} */
  function dialogueOf(body) {
    const dialogue = runOf(body).dialogues.get(body.item);
    ensure(dialogue, `event ${body.item} is not an item in the run's plan`);
    ensure((body.turn ?? 1) <= dialogue.turns, "its dialogue has no such turn");
    return dialogue;
  }

  switch (event.type) {
    case "ledger.created/1":
    case "benchmark.adopted/1":
      ensure(!context.state.benchmark, "the ledger has a benchmark already");
      return event.body.benchmark && checkBenchmark(event.body.benchmark);
    case "file.imported/1":
      return void context.files.add(event.body.sha256);
    case "item.recorded/1":
      return checkItem(context, event.body);
    case "taxonomy.extended/1":
      return checkExtension(context, event.body);
    case "rubric.recorded/1":
      return checkRubric(context, event.body);
    case "dataset.released/1":
      return checkRelease(context, event.body);
    case "run.opened/1":
      return checkRun(context, event.body);
    case "run.planned/1":
      return checkPlan(context, runOf(event.body), event.body);
    case "run.configured/1":
      return checkSettings(context, runOf(event.body), event.body);
    case "judge.assigned/1":
      return checkJudge(context, runOf(event.body), event.body);
    case "rater.joined/1":
      return ensure(!runOf(event.body).raters.has(event.body.rater), "that rater has joined already");
    case "dialogue.recorded/1":
      return checkOwnDialogue(dialogueOf(event.body), event.body);
    case "request.sent/1":
      return checkRequest(context, dialogueOf(event.body), event);
    case "response.recorded/1":
      return checkResponse(context, dialogueOf(event.body), event);
    case "judgment.recorded/1":
      return checkJudgment(context, dialogueOf(event.body), event);
    case "label.recorded/1":
      checkLabel(context, dialogueOf(event.body), event.body, awaited);
      return checkSignedLabel(context, dialogueOf(event.body), event.body);
    case "label.retracted/1":
      return checkRetraction(dialogueOf(event.body), event.body);
    case "item.reviewed/1":
      return checkSignedReview(context, event.body);
    case "person.enrolled/1":
      return checkEnrolment(context, event.body);
    case "acts.signed/1":
      return checkStatement(context, event.body);
    case "sample.drawn/1":
      return checkSample(context, event.body);
    case "call.tied/1":
      return void dialogueOf(event.body);
    case "bundle.exported/1":
      return checkExport(context, event.body);
    case "text.erased/1":
      return checkErasure(context, event.body);
    case "metric.computed/1":
      return checkMetric(context, event);
    case "metric.retracted/1":
      return checkMetricRetraction(context, event.body);
    case "claims.audited/1":
    case "checkpoint.timestamped/1":
    case "checkpoint.cosigned/1":
      return checkSize(event);
    default: // no number rests on the others, and views/scope.js tells the reader of them
  }
}
