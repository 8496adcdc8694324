/**
 * The warning `unsigned-people`. The owner can make keys too, so a signature counts only under a key that the reader
 * gave.
 */

import { counted } from "../findings.js";
import { caseless } from "../reading/names.js";
import { grouped } from "../tables/cells.js";
import { byCodePoint } from "../tables/question.js";
import { listed, titleOf } from "./warning.js";

/** @import { State } from "../state.js" */
/** @import { People } from "../vouching/people.js" */
/** @typedef {(state: State, people: People) => Iterable<import("./warning.js").Finding>} Part */

const OWNERS_WORD = "Nobody signed them but the owner.";
const ASK_FOR_KEYS =
  "They are signed, but the owner could have made the keys. Get each from its person, for the box “People's keys”.";

/** @type {import("./warning.js").Finder} */
export function* unsignedPeople(state, _, people) {
  for (const part of [dropped, setAside, unconfirmed, unheardOf, lookAlikes]) yield* part(state, people);
}

/** @type {(work: {name: string, event: number, run?: number, person?: number}[]) => number[]} */
const firstEvents = (work) =>
  Array.from(grouped(work, ({ run, person, name }) => `${run} ${person} ${name}`).values(), ([first]) => first.event);

/** @type {(work: {name: string}[]) => string[]} */
const namesOn = (work) => [...new Set(work.map(({ name }) => name))].sort(byCodePoint);

/** @type {Part} */
function* dropped({ seal }, { enrolled }) {
  for (const { name, dropped } of enrolled.filter((each) => each.dropped.length)) {
    let text = `${name} signed ${counted(dropped.length, "act")} that no label or review here carries out.`;
    if (seal.body.left_out.length) text += " Whether those are in the runs that this bundle leaves out cannot be told.";
    yield { text, events: dropped };
  }
}

/** @type {Part} */
function* setAside(_, { enrolled }) {
  for (const { name, setAside: events } of enrolled.filter((each) => each.setAside.length)) {
    const labels = counted(events.length, "label");
    yield { text: `${name} signed ${labels} that the owner retracted or replaced without that key.`, events };
  }
}

/** @type {Part} */
function* unconfirmed({ runs }, { work, enrolled }) {
  const known = new Set(enrolled.filter(({ isKnown }) => isKnown).map(({ event }) => event));
  const doubtful = work.filter(({ person }) => !person || !known.has(person));
  for (const alike of grouped(doubtful, ({ run, person }) => `${run} ${!person}`).values()) {
    const [run, isSigned] = [runs.get(alike[0].run ?? 0), Boolean(alike[0].person)];
    const acts = `${counted(alike.length, run ? "label" : "review")} under ${listed(namesOn(alike))}`;
    const text = `${run ? `${titleOf(run)}:` : "The items have"} ${acts}. ${isSigned ? ASK_FOR_KEYS : OWNERS_WORD}`;
    yield { text, events: firstEvents(alike), run, isOfReader: isSigned };
  }
}

/** @type {Part} The reader gives a key because its person took part. All of their work may have been left out. */
function* unheardOf(_, { enrolled, given }) {
  for (const fingerprint of given) {
    const person = enrolled.find((each) => each.fingerprint === fingerprint);
    if (person && person.labels + person.reviews + person.dropped.length) continue;
    const text =
      `Nothing here is signed with ${fingerprint}, a key that you gave. ` +
      "If its person labelled or reviewed, that was left out.";
    yield { text, events: person ? [person.event] : [], isOfReader: true };
  }
}

/** @type {Part} Names that differ only in case, accents, punctuation or spaces. */
function* lookAlikes(state, { work }) {
  const authors = state
    .all("item.recorded/1")
    .flatMap(({ index, body }) => (body.author ? { name: body.author, event: index, run: -1 } : []));
  const letters = (/** @type {string} */ name) => caseless(name.normalize("NFKD").replace(/[^\p{L}\p{N}]/gu, ""));
  for (const alike of grouped([...work, ...authors], ({ name }) => letters(name)).values()) {
    const names = namesOn(alike).map((name) => (name.includes("'") ? `"${name}"` : `'${name}'`));
    const text = `The names ${listed(names)} are nearly the same, and count as different people.`;
    if (names.length > 1) yield { text, events: firstEvents(alike) };
  }
}
