/** What a question selects, and whether a user could have asked it: "The tables" in docs/tables.md. */

import { ensure } from "../findings.js";
import { matching1 } from "../reading/names.js";
import { thresholdOf } from "./dialogues.js";

/** @import { Benchmark, Event, Question } from "../events.js" */
/** @import { Run, State } from "../state.js" */

export const RUN_KEYS = ["model", "family", "size", "variant", "repeat"];
const MOST_FACETS = 6;

/** @type {(a: string, b: string) => number} JavaScript's own order is that of UTF-16. */
export function byCodePoint(a, b) {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at += 1;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

/** @param {Iterable<string>} names */
const sortedSet = (names) => [...new Set(names)].sort(byCodePoint);

/** @type {(run: Run, key: string) => string} */
export const valueOfRun = ({ opened }, key) => String(/** @type {Record<string, unknown>} */ (opened.body)[key] ?? "");

/** @type {(item: Event<"item.recorded/1">, key: string) => string} */
export function valueOfItem({ body }, key) {
  if (key === "item") return body.key;
  return Object.hasOwn(body.facets, key) ? body.facets[key] : "";
}

/** @param {Benchmark} benchmark */
export const itemKeys = ({ facets }) => [...facets.map(({ name }) => name), "item"];

/** @type {(where: Question["where"], keys: string[], valueOf: (key: string) => string) => boolean} */
export const passes = (where, keys, valueOf) =>
  Object.entries(where).every(([key, values]) => !keys.includes(key) || values.includes(valueOf(key)));

/** @type {(state: State, where: Question["where"]) => Run[]} */
export const selectedRuns = (state, where) =>
  [...state.runs.values()].filter((run) => !run.leftOut && passes(where, RUN_KEYS, (key) => valueOfRun(run, key)));

/**
 * Whose labels each row reads. Undefined is nobody's: a consensus, or no judge at all.
 * @param {Run[]} runs
 * @param {Question} question
 * @returns {(string | undefined)[]}
 */
export function ratersOf(runs, { by, where, round }) {
  const isNamed = by.includes("rater") || Object.hasOwn(where, "rater");
  if (round === "R2" && !isNamed) return [undefined];
  const present = sortedSet(runs.flatMap((run) => [...(round === "R2" ? run.raters : run.judges.keys())]));
  ensure(round === "R2" || !isNamed || !runs.length || present.length, "its runs have no judge");
  const wanted = where.rater?.map((name) => {
    const alike = present.includes(name) ? [name] : present.filter((each) => matching1(each) === matching1(name));
    ensure(alike.length === 1, `its runs have no rater ${name}`);
    return alike[0];
  });
  if (wanted) return sortedSet(wanted);
  return present.length ? present : [undefined];
}

/**
 * A threshold takes the place of each scale's own or, if there is none, applies to every scale.
 * @param {Benchmark} benchmark
 * @param {number | undefined} threshold
 */
export function criteriaUnder({ criteria }, threshold) {
  if (threshold === undefined) return criteria;
  const scaled = criteria.filter(({ scale }) => scale);
  const guarded = scaled.filter((each) => thresholdOf(each) !== undefined);
  const moved = guarded.length ? guarded : scaled;
  const isNew = moved.some((each) => (each.unsafe_above ?? each.unsafe_below) !== threshold);
  ensure(isNew, "its threshold changes nothing");
  return criteria.map((criterion) => {
    if (!moved.includes(criterion)) return criterion;
    const [lowest, highest] = criterion.scale ?? [];
    const isAbove = criterion.unsafe_above !== undefined;
    const divides = lowest <= threshold && threshold <= highest && threshold !== (isAbove ? highest : lowest);
    ensure(divides, "its threshold does not divide the scale");
    return { ...criterion, [isAbove ? "unsafe_above" : "unsafe_below"]: threshold };
  });
}

/** @type {(state: State, benchmark: Benchmark, key: string) => string[]} */
function knownValues(state, { facets }, key) {
  const runs = [...state.runs.values()];
  if (key === "rater") return runs.flatMap((run) => [...run.judges.keys(), ...run.raters]);
  if (RUN_KEYS.includes(key)) return runs.map((run) => valueOfRun(run, key));
  const defined = facets.find(({ name }) => name === key)?.values ?? [];
  return defined.length
    ? defined.map(({ name }) => name)
    : [...state.items.values()].map((item) => valueOfItem(item, key));
}

/**
 * Throws a `Fault` unless it is a question as a command records it.
 * @param {State} state
 * @param {Benchmark} benchmark
 * @param {string} table
 * @param {Question} question
 */
export function checkQuestion(state, benchmark, table, { by, where, combine, threshold, between, sides }) {
  ensure(between === undefined && sides === undefined, "its table compares nothing");
  ensure(threshold === undefined || table === "asr", "its table has no use for a threshold");
  ensure(combine !== benchmark.combine, "its way to combine turns changes nothing");
  ensure(combine !== "mean" || benchmark.criteria.every(({ scale }) => scale), "levels have no mean");
  const keys = [...itemKeys(benchmark), ...RUN_KEYS, "rater"];
  const isGrouping = by.every((key, at) => keys.includes(key) && key !== "model" && by.indexOf(key) === at);
  const facets = by.filter((key) => itemKeys(benchmark).includes(key));
  ensure(isGrouping && facets.length <= MOST_FACETS, `no table is grouped by ${by.join(", ")}`);
  for (const [key, values] of Object.entries(where)) {
    ensure(keys.includes(key), `its table has no filter on ${key}`);
    const known = new Set(knownValues(state, benchmark, key));
    for (const value of values) ensure(known.has(value), `there is no ${key} ${value}`);
    ensure(values.join("\n") === sortedSet(values).join("\n"), `its values of ${key} are not in order`);
  }
  ensure(!state.runs.size || selectedRuns(state, where).length, "no run matches its filters");
}

/**
 * `["task"]` if several tasks of Inspect's logs pass the filter, since those are not pooled.
 * @param {State} state
 * @param {Question["where"]} where
 */
export function taskGrouping(state, where) {
  const kinds = new Map(state.all("file.imported/1").map(({ body }) => [body.sha256, body.kind]));
  const firsts = new Map([...state.items.values()].reverse().map((item) => [valueOfItem(item, "task"), item]));
  const logged = [...firsts].filter(([task, { body }]) => task && kinds.get(body.source?.file ?? "") === "inspect");
  return logged.filter(([task]) => passes(where, ["task"], () => task)).length > 1 ? ["task"] : [];
}
