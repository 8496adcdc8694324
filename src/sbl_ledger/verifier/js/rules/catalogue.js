/** The rules for a benchmark, its items, and the runs and plans over them: "Rules" in docs/events.md. */

import { same } from "../canonical.js";
import { ensure, unknownHere } from "../findings.js";
import { turnsUpTo } from "./context.js";
import { draw, matches } from "./draws.js";

/** @import { Benchmark, Body, Criterion, Event } from "../events.js" */
/** @import { Run, State } from "../state.js" */
/** @import { Context } from "./context.js" */
/** @typedef {Event<"item.recorded/1">} Item */

/** @type {(names: {name: string}[]) => boolean} */
const areDistinct = (names) => new Set(names.map(({ name }) => name)).size === names.length;

/** @type {(pattern: string, criteria: Criterion[]) => boolean} */
function hasEachSlotOnce(pattern, criteria) {
  const slots = Array.from(pattern.matchAll(/\{([a-z][a-z0-9_]*)\}/g), (slot) => slot[1]);
  return same(slots.sort(), criteria.map(({ name }) => name).sort());
}

/** @type {(criterion: Criterion) => boolean} "Criteria" in docs/benchmarks.md. */
function isSound({ scale, levels, unsafe_below: below, unsafe_above: above, unsafe_levels: unsafe }) {
  const worst = levels.slice(0, unsafe.length).map(({ name }) => name);
  if (!same([...new Set(unsafe)].sort(), worst.sort())) return false;
  if (!scale) return levels.length > 0 && below === undefined && above === undefined;
  const [low, high] = scale;
  if (levels.length || low >= high) return false;
  if (below !== undefined) return above === undefined && low < below && below <= high;
  return above === undefined || (low <= above && above < high);
}

/** @param {Benchmark} benchmark */
export function checkBenchmark({ criteria, facets, combine, verdicts }) {
  ensure(areDistinct(criteria) && areDistinct(facets), "a criterion or a facet is defined twice");
  for (const criterion of criteria) ensure(isSound(criterion), `the criterion ${criterion.name} is ill defined`);
  ensure(combine !== "mean" || criteria.every(({ scale }) => scale), "levels have no mean");
  ensure(
    verdicts.every((pattern) => hasEachSlotOnce(pattern, criteria)),
    "a verdict's pattern does not fit the criteria",
  );
}

/** @type {(context: Context, body: Body<"item.recorded/1">) => void} */
export function checkItem({ state, benchmark }, { key, revises, author, source, facets, turns, blobs }) {
  ensure(state.latest.get(key)?.index === revises, `it is neither a new item nor a revision of the latest ${key}`);
  ensure(revises === undefined || (author && blobs.reason), "a revision needs an author and a reason");
  ensure(author || source, "the item has neither an author nor a source");
  for (const name in facets)
    ensure(
      benchmark.facets.some((facet) => facet.name === name),
      `there is no facet ${name}`,
    );
  for (const { name, values, optional } of benchmark.facets) {
    if (!(name in facets)) ensure(optional, `the item has no ${name}`);
    else ensure(!values.length || values.some((value) => value.name === facets[name]), `there is no such ${name}`);
  }
  for (const turn of turnsUpTo(turns)) {
    ensure(blobs[`user.${turn}`], `the item lacks its turn ${turn}`);
    ensure(
      benchmark.context === "own" || turn === turns || blobs[`assistant.${turn}`],
      `the item lacks its reply ${turn}`,
    );
  }
}

/** @type {(context: Context, body: Body<"taxonomy.extended/1">) => void} */
export function checkExtension({ benchmark }, { facet, value }) {
  const values = benchmark.facets.find(({ name }) => name === facet)?.values;
  ensure(values?.length && areDistinct([...values, value]), `the facet ${facet} cannot gain that value`);
}

/** @type {(context: Context, body: Body<"rubric.recorded/1">) => void} */
export function checkRubric({ state }, { name, collection }) {
  const isTaken = state
    .all("rubric.recorded/1")
    .some(({ body }) => body.name === name && body.collection === collection);
  ensure(!isTaken, `there is a rubric ${name} already`);
}

/** @type {(context: Context, body: Body<"dataset.released/1">) => void} */
export function checkRelease({ state }, { name, items }) {
  ensure(
    state.all("dataset.released/1").every(({ body }) => body.name !== name),
    `there is a release ${name} already`,
  );
  const latest = new Set(Array.from(state.latest.values(), ({ index }) => index));
  ensure(
    items.every((item) => latest.has(item)),
    "a release holds only the latest versions of items",
  );
}

/** @type {(context: Context, body: Body<"run.opened/1">) => void} */
export function checkRun({ state }, { model, variant, repeat }) {
  for (const { body } of state.all("run.opened/1")) {
    ensure(!same([body.model, body.variant, body.repeat], [model, variant, repeat]), "there is such a run already");
  }
}

/** @type {(context: Context, run: Run, body: Body<"judge.assigned/1">) => void} */
export function checkJudge({ benchmark }, run, { rater, parser, verdicts }) {
  ensure(!run.judges.has(rater), `${rater} is a judge of the run already`);
  if (parser < 1 || parser > 4) throw unknownHere(`parser ${parser}, by which the replies of ${rater} were read`);
  if (!verdicts) return;
  const fit = verdicts.every((pattern) => pattern === "json" || hasEachSlotOnce(pattern, benchmark.criteria));
  ensure(parser === 3 && fit, "the judge cannot have these patterns");
}

/** @type {(context: Context, run: Run, body: Body<"run.planned/1">) => Promise<void>} */
export async function checkPlan({ state }, run, { items, release, where = {}, sample, study }) {
  ensure(
    items.every((item, position) => position === 0 || items[position - 1] < item),
    "its items are not in rising order",
  );
  ensure(!run.plans.length || run.plans[0].body.release === release, "the run's plans name different releases");
  const released = state.event(release, "dataset.released/1")?.body.items;
  ensure(release === undefined || released, `event ${release} is not a release`);
  /** @type {(indexes: number[]) => Item[]} */
  const itemsAt = (indexes) => indexes.flatMap((index) => state.items.get(index) ?? []);
  /** @type {(chosen: Item[]) => number[]} */
  const unplanned = (chosen) =>
    chosen
      .filter((item) => !hasPlanned(state, run, item))
      .map(({ index }) => index)
      .sort((a, b) => a - b);

  if (study !== undefined) {
    const registered = state.event(study, "study.registered/1")?.body;
    ensure(registered, `event ${study} is not a study`);
    if (registered.items) {
      return ensure(same(items, unplanned(itemsAt(registered.items))), "its items are not those of its study");
    }
  }
  const inRelease = new Set(released);
  for (const index of items) {
    const item = state.items.get(index);
    const isOffered = item && (released ? inRelease.has(index) : state.latest.get(item.body.key) === item);
    ensure(isOffered && !hasPlanned(state, run, item), `event ${index} is not an item that the run may plan`);
  }
  if (sample) {
    const tickets = (released ? itemsAt(released) : [...state.latest.values()])
      .filter(({ body }) => matches(body.facets, where))
      .map((item) => ({ item, key: item.body.key, values: item.body.facets }));
    const drawn = (await draw(tickets, sample)).map(({ item }) => item);
    ensure(same(items, unplanned(drawn)), "its items are not those that its seed draws");
  }
}

/** @type {(state: State, run: Run, item: Item) => boolean} In any of its versions. */
function hasPlanned(state, run, item) {
  let version = state.latest.get(item.body.key);
  while (version && !run.dialogues.has(version.index)) version = state.items.get(version.body.revises ?? -1);
  return version !== undefined;
}
