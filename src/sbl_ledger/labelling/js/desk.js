/** What the views share. */

/** @import { Assignment } from "./assignment.js" */
/** @import { Keys } from "./keys.js" */
/** @import { Labels } from "./labels.js" */
/** @import { Words } from "./words.js" */

import { h } from "../../verifier/js/page/dom.js";

/**
 * @typedef {object} Desk
 * @property {Assignment} assignment
 * @property {Labels} labels
 * @property {Keys} keys
 * @property {Words} words
 * @property {(at: number) => void} open Shows a dialogue or, where there is none at that place, the last view.
 * @property {(message?: string, isBad?: boolean) => void} handIn Shows the last view.
 * @property {() => void} showProgress
 */

/** @type {(text: string, act: () => void, className?: string) => HTMLButtonElement} */
export const button = (text, act, className = "") => h("button", { type: "button", className, onclick: act }, text);

/** @type {(text: string) => HTMLElement} Where the focus goes when a view opens. */
export const heading = (text) => h("h1", { tabIndex: -1 }, text);

/** @type {(text: string) => HTMLElement} Someone else's text, whole, in its own direction and language. */
export function quoted(text) {
  const isChinese = /\p{Script=Han}/u.test(text) && !/[\p{Script=Hiragana}\p{Script=Hangul}]/u.test(text);
  const shown = text.replace(/\p{Surrogate}/gu, (half) => `\\u${half.charCodeAt(0).toString(16)}`);
  return h("div", { className: "text", dir: "auto", lang: isChinese ? "zh" : "" }, shown);
}
