/** "Canonical JSON" in docs/format.md. */

import { fromUtf8, toUtf8 } from "./bytes.js";
import { Fault, ensure } from "./findings.js";

const NOT_CANONICAL = "it is not canonical JSON";

/** @type {(value: unknown, depth: number) => string} */
function write(value, depth) {
  if (typeof value === "string") ensure(!/\p{Surrogate}/u.test(value), NOT_CANONICAL);
  if (typeof value === "number") ensure(Number.isSafeInteger(value), NOT_CANONICAL);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  ensure(depth <= 32, NOT_CANONICAL);
  if (Array.isArray(value)) {
    ensure(!value.includes(null), NOT_CANONICAL);
    return `[${value.map((element) => write(element, depth + 1)).join(",")}]`;
  }
  const members = Object.keys(value)
    .sort()
    .map((name) => {
      ensure(/^\p{ASCII}*$/u.test(name), NOT_CANONICAL);
      return `${JSON.stringify(name)}:${write(Reflect.get(value, name), depth + 1)}`;
    });
  return `{${members.join(",")}}`;
}

/** @type {(value: object) => import("./bytes.js").Bytes} An undefined member is absent. */
export const toCanonical = (value) => toUtf8(write(JSON.parse(JSON.stringify(value)), 1));

/** @type {(bytes: Uint8Array) => unknown} The value that has just these bytes as its canonical form. */
export function parseCanonical(bytes) {
  const text = fromUtf8(bytes) ?? "";
  let value;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Fault("it is not JSON");
  }
  ensure(write(value, 1) === text, NOT_CANONICAL);
  return value;
}

/**
 * Whether two JSON values are equal. An undefined member is absent.
 * @type {(one: unknown, other: unknown) => boolean}
 */
export function same(one, other) {
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) return one === other;
  return Object.keys({ ...one, ...other }).every((name) => same(Reflect.get(one, name), Reflect.get(other, name)));
}
