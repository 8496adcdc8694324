/** What the page says once it is done. Each section is one function of the report. */

import { signers, vouchers } from "../vouching/section.js";
import { bullets, folded, h, note } from "./dom.js";

/** @import { Accepted, Report } from "../views/report.js" */
/** @import { TableView } from "../views/tables.js" */

const MOST_CELLS = 3000;
const DO_NOT_RELY = "Do not rely on its numbers. If you have the right file and key, tell whoever published it.";
const WHOLLY =
  "The key that you gave signed this bundle, nothing in it was changed, " +
  "and the numbers below follow from the responses and ratings in it.";
const PARTLY =
  "The key that you gave signed this bundle, and its numbers follow from the ratings in it. " +
  "But they could not all be followed to their texts, so for those you have only the owner's word.";
const NOT_SHOWN =
  "That does not show that the test was fair, that the model was the one named, or that nothing was rehearsed.";

/** @type {(report: Report) => {tone: string, content: HTMLElement[]}} */
export function verdictOf(report) {
  /** @type {(tone: string, title: string, ...content: (string | HTMLElement)[]) => ReturnType<typeof verdictOf>} */
  const verdict = (tone, title, ...content) => ({
    tone,
    content: [h("h2", {}, title), ...content.map((each) => (typeof each === "string" ? h("p", {}, each) : each))],
  });
  if (report.verdict === "refused") {
    if (!report.isFault) return verdict("bad", "Could not check", report.reason);
    return verdict("bad", "Refused", `What is wrong: ${report.reason}.`, DO_NOT_RELY);
  }
  const count = new Set(report.warnings.map(({ code }) => code)).size;
  const noun = count === 1 ? "warning" : "warnings";
  const caution = count ? `${NOT_SHOWN} Read the ${noun} below.` : NOT_SHOWN;
  if (report.verdict === "unchecked") {
    return verdict("warn", "Signed, but not fully checked", PARTLY, bullets(report.gaps), caution);
  }
  return verdict("good", count ? `Verified, with ${count} ${noun}` : "Verified", WHOLLY, caution);
}

/** @param {Accepted} report */
export const sectionsOf = (report) =>
  [warnings, vouchers, numbers, signers, method, scope, identity].map((section) => h("section", {}, section(report)));

/** @param {Accepted} report */
function warnings({ warnings, notDerived }) {
  const titles = [...new Set(warnings.map(({ title }) => title))];
  const cards = titles.map((title) => {
    const texts = warnings.filter((each) => each.title === title).map(({ text }) => text);
    const rest = texts.splice(3);
    const more = rest.length > 0 && folded(`${rest.length} more`, bullets(rest));
    return h("div", { className: "card warning" }, h("h3", {}, title), bullets(texts), more);
  });
  const lead = "These are choices of the owner that could have moved a number. They accuse nobody.";
  return [
    h("h2", {}, "Warnings"),
    h("p", {}, cards.length ? lead : "This page found none of the kinds that it looks for."),
    ...cards,
    folded(
      `It does not look for ${notDerived.length} other kinds. On those you have only the owner's word`,
      bullets(notDerived),
    ),
  ];
}

/** @param {Accepted} report */
function numbers({ tables }) {
  const lead = "Compare them with what was published. Choose a number to read the dialogues behind it.";
  return [
    h("h2", {}, "The numbers, counted again"),
    h("p", {}, tables.length ? lead : "This bundle holds no results."),
    ...tables.flatMap((table) => [h("h3", {}, table.title), note(table.about), grid(table)]),
  ];
}

/** @param {TableView} table Its keys from `across` on run across the page. */
function grid({ keys, across, cells }) {
  /** @type {Map<string, Map<string, TableView["cells"][number]>>} */
  const rows = new Map();
  const columns = new Set();
  for (const cell of cells.slice(0, MOST_CELLS)) {
    const [row, column] = [JSON.stringify(cell.key.slice(0, across)), cell.key.slice(across).join(", ")];
    rows.set(row, (rows.get(row) ?? new Map()).set(column, cell));
    columns.add(column);
  }
  const head = h(
    "tr",
    {},
    keys.slice(0, across).map((key) => h("th", { scope: "col" }, key)),
    [...columns].map((column) => h("th", { scope: "col", className: "across" }, column || "value")),
  );
  const body = [...rows].map(([row, inRow]) => {
    /** @type {string[]} */
    const key = JSON.parse(row);
    const names = key.map((name) => h("th", { scope: "row" }, h("bdi", {}, name || "(none)")));
    const codes = new Set([...inRow.values()].flatMap(({ codes }) => codes));
    names[0].append(
      h(
        "div",
        {},
        [...codes].flatMap((code) => [h("span", { className: "tag warn" }, code), " "]),
      ),
    );
    return h(
      "tr",
      {},
      names,
      [...columns].map((column) => figure(inRow.get(column))),
    );
  });
  const table = h("table", {}, h("thead", {}, head), h("tbody", {}, body));
  const cut = cells.length > MOST_CELLS && note(`These are the first ${MOST_CELLS} of ${cells.length} numbers.`);
  return h("div", {}, h("div", { className: "scroll" }, table), cut);
}

/** @param {TableView["cells"][number] | undefined} cell */
function figure(cell) {
  if (!cell) return h("td");
  const notes = cell.notes.map((each) => h("span", { className: "note" }, each));
  return h("td", {}, h("a", { href: `#cell=${cell.id}` }, cell.shown), notes);
}

/** @param {Accepted} report */
function method({ method }) {
  return method.length ? [h("h2", {}, "How it was tested"), folded("Each model and judge", bullets(method))] : [];
}

/** @param {Accepted} report */
function scope({ checked, gaps, notChecked, beyondReach }) {
  return [
    h("h2", {}, "What was checked"),
    bullets(checked),
    h("h2", {}, "What was not checked"),
    bullets([...gaps, ...notChecked]),
    h("p", {}, "No check of a bundle can show:"),
    bullets(beyondReach),
  ];
}

/** @param {Accepted} report */
function identity({ about }) {
  const terms = about.flatMap(([term, value]) => [h("dt", {}, term), h("dd", {}, value)]);
  return [h("h2", {}, "For your records"), h("dl", {}, terms)];
}
