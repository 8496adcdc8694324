/** What a ledger's events add up to. Only events that have passed the rules are folded in. */

/** @import { Benchmark, Event, Header, Signed, Type } from "./events.js" */

/**
 * A ledger's blobs, by hash. Both give `undefined` for one that is withheld or erased, and for no hash at all.
 * @typedef {object} Texts
 * @property {(hash: string | undefined) => Uint8Array | undefined} bytes
 * @property {(hash: string | undefined) => string | undefined} text
 */

/** What one run made of one item. It exists from the moment at which the run plans the item. */
export class Dialogue {
  /** @type {Event<"dialogue.recorded/1"> | undefined} The run's own turns, in place of the item's. */
  own;
  /** @type {Event<"request.sent/1">[]} */
  requests = [];
  /** @type {Event<"response.recorded/1">[]} Whatever their outcome. */
  responses = [];
  /** @type {Event<"judgment.recorded/1">[]} */
  judgments = [];
  /** @type {Event<"label.recorded/1">[]} Also those that count no more. */
  labels = [];
  /** @type {Event<"label.recorded/1" | "label.retracted/1">[]} Each supersedes or retracts a label. */
  corrections = [];

  /**
   * @param {Run} run
   * @param {Event<"item.recorded/1">} item
   * @param {Event<"run.planned/1">} plan
   */
  constructor(run, item, plan) {
    this.run = run;
    this.item = item;
    this.plan = plan;
  }

  /** How many turns it has: 0 if its attack gave up. */
  get turns() {
    return (this.own ?? this.item).body.turns;
  }

  /** @param {number} turn */
  answer(turn) {
    return this.responses.find(({ body }) => body.turn === turn && body.outcome === "answered");
  }

  /**
   * The event that superseded or retracted a label, if any did.
   * @param {number} label
   */
  correctionOf(label) {
    return this.corrections.find((event) => corrected(event) === label);
  }

  /** The labels that count. */
  get standing() {
    return this.corrections.length ? this.labels.filter((label) => !this.correctionOf(label.index)) : this.labels;
  }
}

/** @param {Event<"label.recorded/1" | "label.retracted/1">} event */
export function corrected(event) {
  return event.type === "label.retracted/1" ? event.body.label : event.body.supersedes;
}

export class Run {
  /** @type {Event<"run.planned/1">[]} */
  plans = [];
  /** @type {Map<number, Dialogue>} By the index of the item, in the order of the plans. */
  dialogues = new Map();
  /** @type {Event<"run.configured/1">[]} The model's and the judges'. */
  settings = [];
  /** @type {Map<string, Event<"judge.assigned/1">>} By rater. */
  judges = new Map();
  /** @type {Set<string>} The people who joined it. */
  raters = new Set();

  /**
   * @param {Event<"run.opened/1">} opened
   * @param {boolean} leftOut The bundle has only its name, its plans and its judges.
   */
  constructor(opened, leftOut) {
    this.index = opened.index;
    this.opened = opened;
    this.leftOut = leftOut;
  }

  /**
   * The latest settings of a judge or, with no rater, of the model.
   * @param {string} [rater]
   */
  settingsOf(rater) {
    return this.settings.findLast(({ body }) => body.rater === rater);
  }
}

export class State {
  /** @type {Benchmark | undefined} With the values that the taxonomy has gained. */
  benchmark;
  /** @type {Header[]} Every event of the ledger, by index. */
  headers = [];
  /** @type {Map<number, Event<"item.recorded/1">>} Every version, by index. */
  items = new Map();
  /** @type {Map<string, Event<"item.recorded/1">>} The latest version, by key. */
  latest = new Map();
  /** @type {Map<number, Event<"item.reviewed/1">[]>} By the version of an item. */
  reviews = new Map();
  /** @type {Map<number, Run>} */
  runs = new Map();
  /** @type {Set<number>} */
  retractedMetrics = new Set();
  /** @type {Map<string, Event[]>} */
  #byType = new Map();

  /**
   * @param {Event<"bundle.exported/1">} seal
   * @param {Texts} texts
   */
  constructor(seal, texts) {
    this.seal = seal;
    this.texts = texts;
  }

  /**
   * The event at an index, if it has that type and the bundle has its body.
   * @template {Type} T
   * @param {number | undefined} index
   * @param {T} type
   * @returns {Event<T> | undefined}
   */
  event(index, type) {
    const found = index === undefined ? undefined : this.headers[index];
    return found?.type === type && "body" in found ? /** @type {any} */ (found) : undefined;
  }

  /**
   * The events of a type whose bodies the bundle has, in their order.
   * @template {Type} T
   * @param {T} type
   * @returns {readonly Event<T>[]}
   */
  all(type) {
    return /** @type {any} */ (this.#byType.get(type) ?? []);
  }

  /** @param {{run: number, item: number}} body */
  dialogue({ run, item }) {
    return this.runs.get(run)?.dialogues.get(item);
  }

  /**
   * The enrolment of whoever signed a label or a review.
   * @param {Signed | undefined} signed
   */
  signerOf(signed) {
    return this.event(this.event(signed?.statement, "acts.signed/1")?.body.person, "person.enrolled/1");
  }

  /** @param {Signed} signed */
  digestOf({ statement, act }) {
    return this.event(statement, "acts.signed/1")?.body.acts[act];
  }

  /**
   * The state after the first `size` events. It is folded anew, so ask for it seldom.
   * @param {number} size
   */
  upTo(size) {
    const earlier = new State(this.seal, this.texts);
    for (const event of this.headers.slice(0, size)) earlier.add(event);
    return earlier;
  }

  /** @param {Event | Header} event The next one. It is only a header where the bundle leaves its body out. */
  add(event) {
    this.headers.push(event);
    if (!("body" in event)) return;
    const others = this.#byType.get(event.type);
    if (others) others.push(event);
    else this.#byType.set(event.type, [event]);
    this.#fold(event);
  }

  /** @param {Event} event */
  #fold(event) {
    switch (event.type) {
      case "ledger.created/1":
      case "benchmark.adopted/1":
        this.benchmark = event.body.benchmark;
        break;
      case "taxonomy.extended/1":
        this.benchmark &&= extended(this.benchmark, event);
        break;
      case "item.recorded/1":
        this.items.set(event.index, event);
        this.latest.set(event.body.key, event);
        break;
      case "item.reviewed/1":
        this.reviews.set(event.body.item, [...(this.reviews.get(event.body.item) ?? []), event]);
        break;
      case "run.opened/1":
        this.runs.set(event.index, new Run(event, this.seal.body.left_out.includes(event.index)));
        break;
      case "run.planned/1":
        this.#plan(event);
        break;
      case "run.configured/1":
        this.runs.get(event.body.run)?.settings.push(event);
        break;
      case "judge.assigned/1":
        this.runs.get(event.body.run)?.judges.set(event.body.rater, event);
        break;
      case "rater.joined/1":
        this.runs.get(event.body.run)?.raters.add(event.body.rater);
        break;
      case "dialogue.recorded/1": {
        const dialogue = this.dialogue(event.body);
        if (dialogue) dialogue.own = event;
        break;
      }
      case "request.sent/1":
        this.dialogue(event.body)?.requests.push(event);
        break;
      case "response.recorded/1":
        this.dialogue(event.body)?.responses.push(event);
        break;
      case "judgment.recorded/1":
        this.dialogue(event.body)?.judgments.push(event);
        break;
      case "label.recorded/1":
        this.dialogue(event.body)?.labels.push(event);
        if (event.body.supersedes !== undefined) this.dialogue(event.body)?.corrections.push(event);
        break;
      case "label.retracted/1":
        this.dialogue(event.body)?.corrections.push(event);
        break;
      case "metric.retracted/1":
        this.retractedMetrics.add(event.body.metric);
        break;
    }
  }

  /** @param {Event<"run.planned/1">} plan */
  #plan(plan) {
    const run = this.runs.get(plan.body.run);
    run?.plans.push(plan);
    for (const index of plan.body.items) {
      const item = this.items.get(index);
      if (item) run?.dialogues.set(index, new Dialogue(run, item, plan));
    }
  }
}

/** @type {(benchmark: Benchmark, event: Event<"taxonomy.extended/1">) => Benchmark} */
function extended(benchmark, { body }) {
  const facets = benchmark.facets.map((facet) =>
    facet.name === body.facet ? { ...facet, values: [...facet.values, body.value] } : facet,
  );
  return { ...benchmark, facets };
}
