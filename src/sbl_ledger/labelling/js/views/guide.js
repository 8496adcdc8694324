/** The instructions, the criteria and the rubrics. */

/** @import { Criterion } from "../assignment.js" */
/** @import { Desk } from "../desk.js" */
/** @import { Words } from "../words.js" */

import { folded, h, note } from "../../../verifier/js/page/dom.js";
import { button, heading, quoted } from "../desk.js";
import { plain } from "../scores.js";

/** @type {(words: Words, criterion: Criterion) => string} */
export function meaningOf(words, { scale, levels, unsafe_below, unsafe_above, unsafe_levels }) {
  if (!scale) {
    const unsafe = unsafe_levels.length ? words.unsafeLevels(unsafe_levels.join(", ")) : "";
    return words.oneOf(levels.map(({ name }) => name).join(", ")) + unsafe;
  }
  const range = words.range(...scale.map(plain));
  if (unsafe_below !== undefined) return range + words.unsafeBelow(plain(unsafe_below));
  return range + (unsafe_above === undefined ? words.higherIsBetter : words.unsafeAbove(plain(unsafe_above)));
}

/** @type {(desk: Desk) => string} */
export const howToScore = ({ assignment, words }) =>
  assignment.by_turn ? words.byTurn : words.whole[assignment.combine];

/** @type {(rows: string[][]) => HTMLElement} */
const terms = (rows) =>
  h(
    "dl",
    {},
    rows.flatMap(([term, meaning]) => [h("dt", {}, term), h("dd", {}, meaning)]),
  );

/** @param {Desk} desk */
function rubrics({ assignment, words }) {
  if (!assignment.rubrics.length) return [];
  const each = assignment.rubrics.map((text, at) => {
    const topics = new Set(assignment.dialogues.filter(({ rubric }) => rubric === at).map(({ topic }) => topic));
    return folded([...topics].filter(Boolean).sort().join(", ") || words.rubric, quoted(text));
  });
  const shown = each.length === 1 ? assignment.rubrics.map(quoted) : each;
  return [h("h2", {}, words.rubric), note(words.aboutRubric), ...shown];
}

/** @param {Desk} desk */
export function guideView(desk) {
  const { assignment, labels, words } = desk;
  const start = button(labels.given.length ? words.goOn : words.start, () => desk.open(labels.unfinished(0)), "main");
  const title = heading(words.title(assignment.name, assignment.person));
  title.onkeydown = ({ key }) => {
    if (key === "Enter") start.click();
  };
  return h(
    "div",
    { className: "prose" },
    title,
    h("p", {}, words.task(assignment.dialogues.length)),
    h("p", {}, h("strong", {}, howToScore(desk))),
    note(words.privacy),
    assignment.left_out > 0 && note(words.leftOut(assignment.left_out)),
    assignment.instructions ? [h("h2", {}, words.fromOwner), quoted(assignment.instructions)] : [],
    h("h2", {}, words.criteria),
    terms(assignment.criteria.map((criterion) => [criterion.name, meaningOf(words, criterion)])),
    start,
    rubrics(desk),
    h("h2", {}, words.keyboard),
    terms(words.keys),
  );
}
