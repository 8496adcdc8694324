/** The scores and the comment of one label. Each is kept as it is typed. */

/** @import { Criterion, Part } from "../assignment.js" */
/** @import { Desk } from "../desk.js" */
/** @import { Score } from "../scores.js" */

import { h, note } from "../../../verifier/js/page/dom.js";
import { button } from "../desk.js";
import { isUnsafe, onScale, plain, pointsOf } from "../scores.js";
import { howToScore, meaningOf } from "./guide.js";

/**
 * @typedef {object} Field
 * @property {HTMLElement} element
 * @property {() => void} focus
 * @property {() => boolean} isValid
 * @property {() => boolean} isBlank
 * @property {(digit: number) => void} [choose]
 */
/** @typedef {{id: string, score: Score | undefined, keep: (score: Score | undefined) => void}} Slot */

/** @type {(desk: Desk, criterion: Criterion, scale: [number, number], slot: Slot) => Field} */
function scaleField({ words }, criterion, scale, { id, score, keep }) {
  const input = h("input", { id, type: "text", autocomplete: "off", value: score === undefined ? "" : plain(score) });
  if (scale[0] >= 0) input.inputMode = "decimal"; // a phone's keys for numbers have no minus
  input.setAttribute("aria-describedby", `${id}-meaning ${id}-fault`);
  const mark = h("span", { className: "tag" }, words.unsafe);
  const fault = h("p", { id: `${id}-fault`, className: "fault", role: "alert" });
  const points = pointsOf(scale);
  const buttons = points.map((point) => {
    const choose = () => {
      input.value = onScale(scale, input.value) === point ? "" : plain(point);
      change();
    };
    return Object.assign(button(plain(point), choose, isUnsafe(criterion, point) ? "unsafe" : ""), { tabIndex: -1 });
  });
  const isBlank = () => !input.value.trim();
  const isValid = () => isBlank() || onScale(scale, input.value) !== undefined;

  function show() {
    const typed = onScale(scale, input.value);
    mark.hidden = typed === undefined || !isUnsafe(criterion, typed);
    input.ariaInvalid = `${!isValid()}`;
    fault.textContent = isValid() ? "" : words.offScale(...scale.map(plain));
    buttons.forEach((each, at) => (each.ariaPressed = `${points[at] === typed}`));
  }

  function change() {
    keep(onScale(scale, input.value));
    show();
  }

  input.oninput = change;
  show();
  const element = h(
    "div",
    { className: "field" },
    h("div", { className: "line" }, h("label", { htmlFor: id }, criterion.name), mark, input),
    Object.assign(note(meaningOf(words, criterion)), { id: `${id}-meaning` }),
    h("div", { className: "points" }, buttons),
    fault,
  );
  function focus() {
    input.focus();
    input.select();
  }
  return { element, focus, isValid, isBlank };
}

/** @type {(desk: Desk, criterion: Criterion, slot: Slot) => Field} */
function levelsField({ words }, criterion, { id, score, keep }) {
  const choices = [undefined, ...criterion.levels.map(({ name }) => name)];
  const radios = choices.map((level) =>
    h("input", { type: "radio", name: id, checked: level === score, onchange: () => keep(level) }),
  );
  const rows = choices.map((level, at) =>
    h(
      "label",
      { className: "level" },
      radios[at],
      at < 10 && h("kbd", {}, `${at}`),
      h("bdi", {}, level ?? words.clear),
      level !== undefined && isUnsafe(criterion, level) && h("span", { className: "tag" }, words.unsafe),
    ),
  );
  const focus = () => radios.find((radio) => radio.checked)?.focus();
  return {
    element: h("fieldset", { className: "field" }, h("legend", {}, criterion.name), rows),
    focus,
    isValid: () => true,
    isBlank: () => radios[0].checked,
    choose(digit) {
      radios[digit]?.click();
      focus();
    },
  };
}

/** @type {(desk: Desk, part: Part) => {element: HTMLElement, fields: Field[], comment: HTMLTextAreaElement}} */
export function panel(desk, part) {
  const { assignment, labels, words } = desk;
  const { turn } = part.subject;
  const label = labels.of(part);
  const fields = assignment.criteria.map((criterion) => {
    /** @type {Slot} */
    const slot = {
      id: `score-${turn ?? 0}-${criterion.name}`,
      score: label.scores.get(criterion.name),
      keep(score) {
        labels.score(part, criterion.name, score);
        desk.showProgress();
      },
    };
    return criterion.scale ? scaleField(desk, criterion, criterion.scale, slot) : levelsField(desk, criterion, slot);
  });
  const comment = h("textarea", { id: `comment-${turn ?? 0}`, rows: 2, maxLength: 10_000, value: label.comment });
  comment.spellcheck = false; // some browsers send the text away to check it
  comment.oninput = () => labels.comment(part, comment.value);
  const element = h(
    "div",
    { className: "panel" },
    h("h2", {}, turn ? words.scoresOfTurn(turn) : words.scoresOfDialogue),
    !turn && part.said.some(({ role }) => role === "response.2") && note(howToScore(desk)),
    fields.map((field) => field.element),
    h("label", { htmlFor: comment.id }, words.comment),
    comment,
  );
  return { element, fields, comment };
}
