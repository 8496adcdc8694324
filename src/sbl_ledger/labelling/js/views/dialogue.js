/** One dialogue as a chat, with its scores beside it, and the keys that work there. */

/** @import { Said } from "../assignment.js" */
/** @import { Desk } from "../desk.js" */
/** @import { Words } from "../words.js" */

import { h, note } from "../../../verifier/js/page/dom.js";
import { button, heading, quoted } from "../desk.js";
import { panel } from "./panel.js";

/** @type {(words: Words, said: Said) => HTMLElement} */
function bubble(words, { role, text }) {
  const [kind, turn] = /** @type {[keyof Words["roles"], string]} */ (role.split("."));
  const who = h("p", { className: "who" }, words.roles[kind](turn));
  return h("div", { className: `said ${kind}` }, who, text.trim() ? quoted(text) : note(words.empty));
}

/** @type {(words: Words, text: string) => HTMLDialogElement} */
function rubricDialog(words, text) {
  const dialog = h("dialog", { ariaLabel: words.rubric, tabIndex: 0 });
  const close = button(words.close, () => dialog.close());
  dialog.append(h("div", { className: "line" }, h("h2", {}, words.rubric), close), note(words.aboutRubric), quoted(text));
  return dialog;
}

/** @type {(letter: string, element: HTMLButtonElement) => HTMLButtonElement} */
function withKey(letter, element) {
  element.append(" ", h("kbd", { ariaHidden: "true" }, letter));
  return Object.assign(element, { ariaKeyShortcuts: letter });
}

/**
 * An input method for Chinese keeps a key's letter to itself, and so the key's place stands in for it.
 * @type {(event: KeyboardEvent) => string}
 */
const keyOf = ({ key, code }) => (key === "Process" ? code.replace(/^(Key|Digit)/, "") : key).toLowerCase();

/** @type {(desk: Desk, at: number) => HTMLElement} */
export function dialogueView(desk, at) {
  const { assignment, labels, words } = desk;
  const { topic, rubric } = assignment.dialogues[at];
  const panels = labels.parts[at].map((part) => panel(desk, part));
  const fields = panels.flatMap((each) => each.fields);
  const dialog = rubric === undefined ? undefined : rubricDialog(words, assignment.rubrics[rubric]);
  const title = heading(words.dialogue(at + 1, assignment.dialogues.length));

  /** @param {number} to A score that is off its scale is no score, so the rater is held there. */
  function leave(to) {
    const wrong = fields.find((field) => !field.isValid());
    if (wrong) wrong.focus();
    else desk.open(to);
  }

  const previous = () => leave(Math.max(at - 1, 0));
  const next = () => leave(at + 1);
  const showRubric = () => dialog?.showModal();

  /** @param {number} index Of a field, or past the last. */
  function goTo(index) {
    if (index < fields.length) fields[index].focus();
    else next();
  }

  /** @type {(event: KeyboardEvent) => (() => void) | undefined} */
  function actionFor(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    const key = keyOf(event);
    const inField = fields.findIndex((field) => field.element.contains(target));
    const index = inField < 0 ? Math.max(fields.findIndex((field) => field.isBlank()), 0) : inField;
    const field = fields[index];
    const own = panels.find((each) => each.element.contains(target)) ?? panels[Math.floor(index / assignment.criteria.length)];
    if (target === own.comment) {
      const last = own.fields[own.fields.length - 1];
      if (key === "enter" && (event.ctrlKey || event.metaKey)) return () => goTo(fields.indexOf(last) + 1);
      return key === "escape" ? last.focus : undefined;
    }
    if (event.ctrlKey || event.metaKey || event.altKey) return undefined;
    if (key === "enter" && inField >= 0) return () => goTo(field.isValid() ? index + 1 : index);
    if (key === "enter") return target === title ? field.focus : undefined;
    if (field.choose && /^\d$/.test(key)) return () => field.choose?.(Number(key));
    if (/^[-.\d]$/.test(key) && !(target instanceof HTMLInputElement)) field.focus(); // the key then lands in the field
    const letters = new Map([
      ["n", next],
      ["p", previous],
      ["u", () => leave(labels.unfinished(at + 1))],
      ["c", () => own.comment.focus()],
      ["r", showRubric],
    ]);
    return letters.get(key);
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const action = dialog?.open || event.isComposing ? undefined : actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  }

  const parts = labels.parts[at].map(({ said }, index) => {
    const chat = said.map((each) => bubble(words, each));
    return h("div", { className: "part" }, h("div", { className: "chat" }, chat), panels[index].element);
  });
  const steps = [withKey("P", button(words.previous, previous)), withKey("N", button(words.next, next, "main"))];
  steps[0].disabled = at === 0;
  return h(
    "div",
    { onkeydown, tabIndex: -1 },
    h(
      "div",
      { className: "line" },
      title,
      topic && h("bdi", { className: "topic" }, topic),
      dialog && withKey("R", button(words.rubric, showRubric)),
    ),
    parts,
    h("div", { className: "steps" }, steps),
    dialog,
  );
}
