/** The only way in which anything enters the page. A string always becomes text, and never markup. */

/** @typedef {Node | string | false | undefined} Child */

/** Characters that could hide or reorder the text around them. */
const DECEPTIVE = /[^\P{Cc}\t\n\r]|[\u202a-\u202e\u2066-\u2069]/gu;

/** @type {(text: string) => string} */
const visible = (text) => text.replace(DECEPTIVE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {(Child | Child[])[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function h(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child) element.append(typeof child === "string" ? visible(child) : child);
  return element;
}

/** @type {(...children: Child[]) => HTMLElement} */
export const note = (...children) => h("p", { className: "note" }, ...children);

/** @type {(sentences: string[]) => HTMLElement} */
export const bullets = (sentences) =>
  h(
    "ul",
    {},
    sentences.map((sentence) => h("li", {}, sentence)),
  );

/** @type {(title: string, ...children: (Child | Child[])[]) => HTMLElement} */
export const folded = (title, ...children) => h("details", {}, h("summary", {}, title), ...children);

/** @type {<T extends HTMLElement>(id: string, kind: new () => T) => T} */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (element instanceof kind) return element;
  throw new Error(`The page has no ${id}.`);
}
