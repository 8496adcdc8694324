/** @import { Words } from "./words.js" */

/** A file that the page does not take. The reason is worded when it is shown, in the rater's language. */
export class Refusal extends Error {
  /** @param {keyof Words["refusals"]} reason */
  constructor(reason) {
    super(reason);
    this.reason = reason;
  }
}
