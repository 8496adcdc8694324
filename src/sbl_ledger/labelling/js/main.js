/** The labelling page: which view is shown, in which language. */

/** @import { Assignment, Part } from "./assignment.js" */
/** @import { KeyPair } from "./openssh.js" */

import { byId, h } from "../../verifier/js/page/dom.js";
import { partsOf } from "./assignment.js";
import { button } from "./desk.js";
import { Keys, newPair } from "./keys.js";
import { Labels } from "./labels.js";
import { Store } from "./store.js";
import { dialogueView } from "./views/dialogue.js";
import { guideView } from "./views/guide.js";
import { handInView, save } from "./views/hand_in.js";
import { LANGUAGES } from "./words.js";

/** @typedef {"guide" | "dialogue" | "handIn"} View */

const header = byId("header", HTMLElement);
const main = byId("view", HTMLElement);
const notKept = byId("not-kept", HTMLElement);
const store = new Store(() => (notKept.hidden = false));

/** @type {() => "en" | "zh"} The rater's choice, or else the browser's. */
const language = () => (/^zh\b/.test(store.get("language") ?? navigator.language) ? "zh" : "en");

class Page {
  /** @type {View} */
  #view = "guide";
  #at;
  /** @type {boolean[]} For each dialogue. */
  #isDone = [];
  #progress = h("span", { id: "progress" });
  #bar = h("progress");

  /**
   * @param {Assignment} assignment
   * @param {Part[][]} parts
   * @param {KeyPair} fresh
   */
  constructor(assignment, parts, fresh) {
    this.assignment = assignment;
    this.labels = new Labels(assignment, parts, store);
    this.keys = new Keys(assignment, store, fresh);
    this.#at = Math.max(this.labels.unfinished(0), 0);
  }

  get words() {
    return LANGUAGES[language()];
  }

  /** @param {number} at */
  open(at) {
    if (!this.assignment.dialogues[at]) return this.handIn();
    this.#at = at;
    this.show("dialogue");
  }

  /** @type {(message?: string, isBad?: boolean) => void} */
  handIn(message, isBad) {
    this.#put("handIn", handInView(this, message, isBad));
  }

  /** @param {View} view */
  show(view) {
    if (view === "handIn") this.handIn();
    else this.#put(view, view === "guide" ? guideView(this) : dialogueView(this, this.#at));
  }

  showProgress() {
    this.#isDone[this.#at] = this.labels.stateOf(this.#at) === "done";
    const done = this.#isDone.filter(Boolean).length;
    this.#progress.textContent = this.words.progress(done, this.#isDone.length);
    Object.assign(this.#bar, { max: this.#isDone.length, value: done, ariaLabel: this.#progress.textContent });
  }

  /** @type {(view: View, element: HTMLElement) => void} */
  #put(view, element) {
    this.#view = view;
    this.#isDone = this.labels.states.map((state) => state === "done");
    document.documentElement.lang = language();
    document.title = this.words.title(this.assignment.name, this.assignment.person);
    notKept.textContent = this.words.notKept;
    header.replaceChildren(this.#tabs(), h("span", { className: "count" }, this.#bar, this.#progress), this.#switch());
    this.showProgress();
    main.replaceChildren(element);
    main.dataset.view = view;
    scrollTo(0, 0);
    main.querySelector("h1")?.focus({ preventScroll: true });
  }

  #tabs() {
    const views = /** @type {View[]} */ (Object.keys(this.words.views));
    const tabs = views.map((view) => {
      const tab = button(this.words.views[view], () => this.show(view));
      return Object.assign(tab, { id: `to-${view}`, ariaCurrent: `${view === this.#view}` });
    });
    return h("nav", {}, tabs);
  }

  #switch() {
    const other = language() === "en" ? "zh" : "en";
    const change = () => {
      store.set("language", other);
      this.show(this.#view);
    };
    return Object.assign(button(this.words.otherLanguage, change), { id: "language", lang: other });
  }
}

async function start() {
  const fresh = await newPair().catch(() => undefined);
  if (!fresh) return main.replaceChildren(h("p", { className: "card bad" }, LANGUAGES[language()].cannotSign));
  /** @type {Assignment} */
  const assignment = JSON.parse(byId("assignment", HTMLScriptElement).text);
  const parts = await Promise.all(assignment.dialogues.map((dialogue) => partsOf(assignment, dialogue)));
  const page = new Page(assignment, parts, fresh);
  addEventListener("keydown", async (event) => {
    if (event.key.toLowerCase() !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    page.handIn(...(await save(page)));
  });
  addEventListener("beforeunload", (event) => {
    if (!store.keepsAll && !page.labels.isSaved && page.labels.given.length) event.preventDefault();
  });
  page.show("guide");
}

start();
