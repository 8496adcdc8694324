/** What a rule may look at, and what it does when a text that it needs is absent. */

import { ensure } from "../findings.js";

/** @import { Benchmark, Event } from "../events.js" */
/** @import { Gaps } from "../findings.js" */
/** @import { Verdict } from "../reading/types.js" */
/** @import { State } from "../state.js" */

/** Part of a rule cannot be checked. The message says why, in words that follow "because". */
export class CannotCheck extends Error {}

export class Context {
  /** @type {Set<string>} The hashes of the files that were imported so far. */
  files = new Set();
  /**
   * A judgment that was read, whose label must come next. It lacks `verdict` if its reply could not be read again.
   * @type {{judgment: Event<"judgment.recorded/1">, verdict?: Verdict} | undefined}
   */
  awaited;
  reread = { requests: 0, judgments: 0 };

  /**
   * @param {string} ledger Its id.
   * @param {State} state
   * @param {Gaps} gaps
   */
  constructor(ledger, state, gaps) {
    this.ledger = ledger;
    this.state = state;
    this.gaps = gaps;
  }

  /** @returns {Benchmark} */
  get benchmark() {
    ensure(this.state.benchmark, "the ledger has no benchmark yet");
    return this.state.benchmark;
  }

  /** @param {string | undefined} hash */
  bytes(hash) {
    ensure(hash, "a text that it rests on was never recorded");
    const bytes = this.state.texts.bytes(hash);
    if (!bytes) throw new CannotCheck(this.state.seal.body.withheld ? "the texts are withheld" : "a text was erased");
    return bytes;
  }

  /** @param {string | undefined} hash */
  text(hash) {
    const text = this.state.texts.text(hash);
    if (text !== undefined) return text;
    this.bytes(hash);
    throw new CannotCheck("a text is not UTF-8");
  }

  /** @param {string | undefined} hash */
  textIfAny(hash) {
    return hash === undefined ? undefined : this.text(hash);
  }

  /**
   * Runs the part of a rule that needs texts. If it cannot be run, that is a gap.
   * @template T
   * @param {string} skipped What was then not done.
   * @param {number} event
   * @param {() => T | Promise<T>} check
   */
  async attempt(skipped, event, check) {
    try {
      return await check();
    } catch (error) {
      if (!(error instanceof CannotCheck)) throw error;
      this.gaps.add(`${skipped}, because ${error.message}`, event);
      return undefined;
    }
  }
}

/** @type {(last: number) => number[]} The turns from 1 to `last`. */
export const turnsUpTo = (last) => Array.from({ length: last }, (_, position) => position + 1);
