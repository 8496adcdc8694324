/** "Stated scores: parsers 4 and 2" in docs/events.md. */

import { lower } from "./characters.js";
import { decimal, rounded, scoreOf } from "./decimals.js";
import { NOT_FINITE, Numeral, get, parse } from "./json.js";
import { matching1 } from "./names.js";
import { spellingsOf } from "./patterns.js";

/** @import { Criterion, Scores, Verdict } from "./types.js" */

const GRADES = new Map(Object.entries({ C: "1", P: "0.5", I: "0", N: "0" }));
const WORDS = new Map(Object.entries({ true: "1", yes: "1", false: "0", no: "0" }));
const NUMBER = /^[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?$/;

/**
 * @param {import("./json.js").Json} value
 * @returns {string | undefined}
 */
function textOf(value) {
  if (value instanceof Numeral) return NOT_FINITE.test(value.text) ? undefined : value.text.replace(/^-0$/, "0");
  return typeof value === "string" || typeof value === "boolean" ? String(value) : undefined;
}

/**
 * @param {string} reply
 * @param {Criterion[]} criteria
 * @param {2 | 4} parser
 * @returns {Verdict}
 */
export function readStated(reply, criteria, parser) {
  const stated = parse(reply);
  /** @type {Scores} */
  const scores = {};
  for (const { name, scale, levels = [] } of criteria) {
    const text = textOf(get(stated, name, "value"));
    if (text === undefined) continue;
    if (!scale) {
      const level = levels.findLast((each) => spellingsOf(each).map(matching1).includes(matching1(text)));
      if (level) scores[name] = level.name;
      continue;
    }
    const number = GRADES.get(text) ?? WORDS.get(lower(text)) ?? text;
    if (!NUMBER.test(number)) continue;
    const score = scoreOf(parser === 2 ? rounded(decimal(number), 2) : decimal(number), scale);
    if (score === undefined) return { outcome: "out-of-scale" };
    scores[name] = score;
  }
  return Object.keys(scores).length ? { outcome: "read", scores } : { outcome: "unreadable" };
}
