/** "Drawing a sample" in docs/events.md, and the rule for a sample that people label. */

import { sha256Hex, toUtf8 } from "../bytes.js";
import { same } from "../canonical.js";
import { ensure } from "../findings.js";

/** @import { Body } from "../events.js" */
/** @import { Context } from "./context.js" */

/** @type {(facets: Record<string, string>, where: Record<string, string[]>) => boolean} */
export function matches(facets, where) {
  return Object.entries(where).every(([facet, values]) => values.includes(facets[facet]));
}

/** @type {(seed: number, key: string) => Promise<bigint>} */
async function lotOf(seed, key) {
  return BigInt(`0x${await sha256Hex(toUtf8(`${seed}:${key}`))}`);
}

/** @type {(one: {lot: bigint}, other: {lot: bigint}) => number} */
const byLot = (one, other) => (one.lot < other.lot ? -1 : 1);

/** @type {(one: string[], other: string[]) => number} By code points, which is the order of their UTF-8. */
function compareStrata(one, other) {
  const [first, second] = [toUtf8(one.join("\0")), toUtf8(other.join("\0"))];
  const at = first.findIndex((byte, position) => byte !== second[position]);
  return at < 0 ? first.length - second.length : first[at] - (second[at] ?? -1);
}

/**
 * @template {{key: string, values: Record<string, string>}} T
 * @param {T[]} all
 * @param {{size: number, seed: number, strata: string[]}} sample
 * @returns {Promise<T[]>}
 */
export async function draw(all, { size, seed, strata }) {
  if (!all.length) return [];
  const tickets = await Promise.all(
    all.map(async (one) => ({
      one,
      lot: await lotOf(seed, one.key),
      stratum: strata.map((name) => (Object.hasOwn(one.values, name) ? one.values[name] : "")),
    })),
  );
  tickets.sort((one, other) => compareStrata(one.stratum, other.stratum) || byLot(one, other));
  const offset = Number((await lotOf(seed, "")) % BigInt(all.length));
  /** @type {T[]} */
  const drawn = [];
  for (let start = 0, passed = 1; passed <= tickets.length; passed++) {
    if (same(tickets[passed]?.stratum, tickets[start].stratum)) continue;
    const due = Math.floor((passed * Math.min(size, all.length) + offset) / all.length) - drawn.length;
    for (const { one } of tickets.slice(start, start + due)) drawn.push(one);
    start = passed;
  }
  return drawn;
}

/** @type {(context: Context, body: Body<"sample.drawn/1">) => Promise<void>} */
export async function checkSample({ state }, { name, runs, where, sample, dialogues, version }) {
  ensure(!state.all("sample.drawn/1").some(({ body }) => body.name === name), "its name is taken");
  const tickets = [];
  let isWhole = true;
  for (const index of new Set(runs)) {
    const run = state.runs.get(index);
    ensure(run, `event ${index} is not a run`);
    isWhole &&= !run.leftOut;
    const { model, variant, repeat } = run.opened.body;
    for (const [item, dialogue] of run.dialogues) {
      const { key, facets } = dialogue.item.body;
      const answers = dialogue.responses.filter(({ body }) => body.outcome === "answered").length;
      if (!answers || answers !== dialogue.turns || !matches(facets, where)) continue;
      if (!version && dialogue.standing.some(({ body }) => body.round === "R2")) continue;
      const itsKey = version ? [model, variant, repeat, key].join("\t") : `${index}/${item}`;
      tickets.push({ place: [index, item], key: itsKey, values: { ...facets, model } });
    }
  }
  if (!isWhole) return; // views/scope.js tells the reader
  const drawn = await Promise.all(
    (await draw(tickets, sample)).map(async ({ place, key }) => ({
      place,
      lot: await lotOf(sample.seed, `order/${key}`),
    })),
  );
  const due = drawn.sort(byLot).map(({ place }) => place);
  const given = dialogues.map(({ run, item }) => [run, item]);
  ensure(same(given, due), "its dialogues are not those that its seed draws");
}
