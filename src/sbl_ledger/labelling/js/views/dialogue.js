/** One dialogue as a chat, with its scores beside it, and the keys that work there. */

/** @import { Said } from "../assignment.js" */
/** @import { Desk } from "../desk.js" */
/** @import { Words } from "../words.js" */
/** @import { Field } from "./panel.js" */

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
  const top = h("div", { className: "line" }, h("h2", {}, words.rubric), close);
  dialog.append(top, note(words.aboutRubric), quoted(text));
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

  /** @param {number} to A score that is off its scale is no score, so the rater is held there. */
  function leave(to) {
    const wrong = fields.find((field) => !field.isValid());
    if (wrong) wrong.focus();
    else desk.open(to);
  }

  const previous = () => leave(Math.max(at - 1, 0));
  const next = () => leave(at + 1);
  const showRubric = () => dialog?.showModal();

  /** @param {Field} field After the last of its panel comes the start of the next turn, or the next dialogue. */
  function goPast(field) {
    const turn = panels.findIndex((each) => each.fields.includes(field));
    const following = panels[turn].fields[panels[turn].fields.indexOf(field) + 1];
    if (!field.isValid()) field.focus();
    else if (following) following.focus();
    else if (!parts[turn + 1]) next();
    else {
      parts[turn + 1].focus({ preventScroll: true });
      parts[turn + 1].scrollIntoView();
    }
  }

  /**
   * The part that a key is meant for: the one with the focus, or else the first that lacks a score.
   * @param {HTMLElement} target
   */
  function partAt(target) {
    const focused = parts.findIndex((part) => part.contains(target));
    const open = panels.findIndex((each) => each.fields.some((field) => field.isBlank()));
    return focused >= 0 ? focused : Math.max(open, 0);
  }

  /** @type {(event: KeyboardEvent) => (() => void) | undefined} */
  function actionFor(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    const key = keyOf(event);
    const part = parts[partAt(target)];
    const own = panels[partAt(target)];
    const focused = own.fields.find((each) => each.element.contains(target));
    const field = focused ?? own.fields.find((each) => each.isBlank()) ?? own.fields[0];
    if (key === "escape") return () => part.focus({ preventScroll: true });
    if (target === own.comment) {
      const goOn = field.isBlank() ? field.focus : () => goPast(own.fields[own.fields.length - 1]);
      return key === "enter" && (event.ctrlKey || event.metaKey) ? goOn : undefined;
    }
    if (event.ctrlKey || event.metaKey || event.altKey) return undefined;
    if (key === "enter" && focused) return () => goPast(focused);
    if (key === "enter") return target instanceof HTMLButtonElement ? undefined : field.focus;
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
    return h("div", { className: "part", tabIndex: -1 }, h("div", { className: "chat" }, chat), panels[index].element);
  });
  const steps = [withKey("P", button(words.previous, previous)), withKey("N", button(words.next, next, "main"))];
  steps[0].disabled = at === 0;
  return h(
    "div",
    { onkeydown, tabIndex: -1 },
    h(
      "div",
      { className: "line" },
      heading(words.dialogue(at + 1, assignment.dialogues.length)),
      topic && h("bdi", { className: "topic" }, topic),
      dialog && withKey("R", button(words.rubric, showRubric)),
    ),
    parts,
    h("div", { className: "steps" }, steps),
    dialog,
  );
}
