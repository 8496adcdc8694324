/** The rater's labels so far. */

/** @import { Assignment, Part } from "./assignment.js" */
/** @import { Score } from "./scores.js" */
/** @import { Store } from "./store.js" */

import { allows } from "./scores.js";

/** @typedef {{scores: Map<string, Score>, comment: string, time: string}} Label Without a score it is not handed in. */

export class Labels {
  #criteria;
  #store;
  #savedAs;

  /**
   * @param {Assignment} assignment
   * @param {Part[][]} parts Of each dialogue.
   * @param {Store} store
   */
  constructor({ criteria, ledger, sample, person }, parts, store) {
    this.parts = parts;
    this.#criteria = criteria;
    this.#store = store;
    this.#savedAs = `saved/${ledger}/${sample}/${person}`;
  }

  /** @type {(part: Part) => Label} */
  of(part) {
    const { scores = [], comment = "", time = "" } = this.#store.get(part.id) ?? {};
    const kept = new Map(scores);
    const allowed = this.#criteria.filter((each) => kept.has(each.name) && allows(each, kept.get(each.name)));
    return { scores: new Map(allowed.map(({ name }) => [name, kept.get(name)])), comment, time };
  }

  /** @type {(part: Part, name: string, score: Score | undefined) => void} */
  score(part, name, score) {
    const label = this.of(part);
    if (label.scores.get(name) === score) return;
    if (score === undefined) label.scores.delete(name);
    else label.scores.set(name, score);
    this.#change(part, label);
  }

  /** @type {(part: Part, comment: string) => void} */
  comment(part, comment) {
    this.#change(part, { ...this.of(part), comment });
  }

  /** @type {(part: Part, label: Label) => void} From a saved file. Of two labels, the later one stands. */
  takeIn(part, label) {
    if (label.time > this.of(part).time) this.#keep(part, label);
  }

  /** @type {(at: number) => "done" | "begun" | "blank"} */
  stateOf(at) {
    const counts = this.parts[at].map((part) => this.of(part).scores.size);
    if (counts.every((count) => count === this.#criteria.length)) return "done";
    return counts.some(Boolean) ? "begun" : "blank";
  }

  get states() {
    return this.parts.map((_, at) => this.stateOf(at));
  }

  /** @type {(from: number) => number} The first dialogue that is not done, from there on and round; or -1. */
  unfinished(from) {
    const isOpen = this.states.map((state) => state !== "done");
    return isOpen.includes(true, from) ? isOpen.indexOf(true, from) : isOpen.indexOf(true);
  }

  get given() {
    return this.parts
      .flat()
      .map((part) => ({ part, label: this.of(part) }))
      .filter(({ label }) => label.scores.size);
  }

  get isSaved() {
    return this.#store.get(this.#savedAs) === true;
  }

  set isSaved(isSaved) {
    this.#store.set(this.#savedAs, isSaved);
  }

  /**
   * The ledger takes a changed label only with a later time, also from a clock that was put back.
   * @type {(part: Part, label: Label) => void}
   */
  #change(part, label) {
    const time = Math.max(Date.now(), (Date.parse(label.time) || 0) + 1);
    this.#keep(part, { ...label, time: new Date(time).toISOString() });
  }

  /** @type {(part: Part, label: Label) => void} */
  #keep(part, label) {
    this.#store.set(part.id, { ...label, scores: [...label.scores] });
    this.isSaved = false;
  }
}
