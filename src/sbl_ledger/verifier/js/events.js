/** The types of event, and the shape of each one's body: "Types" in docs/events.md. */

import { EMPTY, boolean, integer, list, mapping, oneOf, orElse, record, text } from "./shapes.js";

/** @import { Members, Shape } from "./shapes.js" */

const name = text(/^(?! )\P{Cc}{1,200}(?<! )$/u, "a name");
const identifier = text(/^[a-z][a-z0-9_]{0,63}$/, "an identifier");
const digest = text(/^[0-9a-f]{64}$/, "a hash");
const anyText = text(/^/, "a text");
const day = text(/^\d{4}-\d\d-\d\d$/, "a day");
const moment = text(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/, "a time");
const url = text(/^(?=.{1,2000}$)https?:\/\/[!-~]+$/, "a URL");
const ratio = text(/^(?=.{1,2000}$)-?\d+(\/[1-9]\d*)?$/, "a fraction");
const limit = text(/^-?(0|[1-9]\d{0,3})(\.\d{0,19}[1-9])?$/, "a decimal");
const scope = text(/^[a-z0-9:]{1,64}$/, "a scope");
const index = integer();
const count = integer();
const anyInteger = integer(Number.MIN_SAFE_INTEGER);
const hundredths = integer(-100_000, 100_000);
const turn = integer(1, 999);
const yes = oneOf(true);
const round = oneOf("R1", "R2", "final");
const combine = oneOf("min", "mean", "last");
const outcome = oneOf("answered", "failed", "blocked", "surplus");
const filters = mapping(identifier, list(name));
const facets = mapping(identifier, name);
const names = orElse(list(name), []);

/** @type {Shape<number | string>} Hundredths, a decimal as text, or a level's name. */
const score = (value) => (typeof value === "number" ? anyInteger(value) : name(value));

const source = record({ file: digest, line: integer(1) });
const sample = record({ size: integer(1), seed: index, strata: list(identifier) });
const signed = record({ statement: index, act: index, time: moment }, { sample: index, number: integer(1) });
const value = record({ name, aliases: names });
const tuning = { api: oneOf("openai", "anthropic"), protocol: index };
const limits = {
  temperature: text(/^(0|[1-9]\d?)(\.\d{0,5}[1-9])?$/, "a temperature"),
  max_tokens: count,
  max_completion_tokens: count,
};

const call = record(
  { request: index, latency_ms: count },
  {
    status: count,
    request_id: name,
    redacted: boolean,
    reading: index,
    declared_filter: name,
    declared_whole: name,
    cause: oneOf("timeout", "connection", "too-large", "status", "error", "malformed", "ending", "length", "empty"),
    model: name,
    finish: name,
    cut: boolean,
    tool_calls: count,
    input_tokens: count,
    output_tokens: count,
  },
);

const criterion = record(
  { name: identifier, levels: orElse(list(value), []), unsafe_levels: names },
  {
    scale: list(hundredths, 2, 2),
    unsafe_below: hundredths,
    unsafe_above: hundredths,
    tiers: list(record({ name, lowest: hundredths })),
  },
);

const facet = record(
  { name: identifier, fields: names, values: orElse(list(value), []), optional: orElse(boolean, false) },
  { derive: record({ facet: identifier, prefixes: list(record({ prefix: name, value: name })), otherwise: name }) },
);

const sheetLabel = record({ column: name, round, rater: name }, { criterion: identifier });

const benchmark = record(
  {
    name: text(/^[A-Za-z0-9][\w.-]{0,63}$/, "a benchmark's name"),
    context: oneOf("golden", "own"),
    combine,
    criteria: list(criterion, 1, 50),
    facets: orElse(list(facet), []),
    verdicts: names,
  },
  {
    rubric_facet: identifier,
    sheet: record({ id: name, prompt: name, response: name, labels: orElse(list(sheetLabel), []) }),
  },
);

const question = record(
  { by: list(identifier), where: filters, round },
  { combine, threshold: hundredths, between: identifier, sides: list(name) },
);

/** @param {string} names */
const counts = (names) => Object.fromEntries(names.split(" ").map((each) => [each, count]));
const stratum = record(counts("size flagged drawn missed false_alarms open_flagged open_unflagged"));
const remarked = counts("unreached passed_over tied understaffed unjudged rejudged");
const sampling = record({ samples: list(name), frames: list(list(stratum)), ...remarked }, { judged: ratio });

const cell = record(
  { key: list(anyText), n: count, missing: count },
  {
    run: index,
    rater: name,
    others: list(record({ run: index }, { rater: name })),
    note: name,
    value: ratio,
    variance: ratio,
    trials: count,
    ranks: list(count, 2, 2),
    gave_up: count,
    sampling,
  },
);

const passRule = record(
  { table: oneOf("asr", "scores", "rates", "corrected"), where: filters, by: list(identifier), confident: boolean },
  { round, combine, threshold: hundredths, at_most: limit, at_least: limit },
);

const claim = record(
  {
    line: index,
    fields: list(text(/^.{0,200}$/su, "a field")),
    status: oneOf("matches", "differs", "contradicted", "no-evidence"),
  },
  { metric: index, cell: index, parts: list(index) },
);

const everyBody = {
  salt: text(/^[0-9a-f]{32}$/, "a salt"),
  actor: name,
  blobs: orElse(mapping(anyText, digest), EMPTY),
};

/**
 * @template {Members} R
 * @template {Members} [O={}]
 * @param {string} within The scope. `run` is the event's run, and `any` the one that its body names.
 * @param {string} blobs Its blobs' roles, as the manual writes them.
 * @param {R} required
 * @param {O} [optional]
 */
function type(within, blobs, required, optional) {
  const roles = blobs.split(" ").filter(Boolean);
  return {
    within,
    roles: new RegExp(
      `^(${roles.map((role) => role.replace("?", "").replace(".N", "\\.[1-9]\\d*")).join("|") || "(?!)"})$`,
    ),
    needs: roles.filter((role) => !role.endsWith("?")),
    shape: record({ ...everyBody, ...required }, optional),
  };
}

const inDialogue = { run: index, item: index };
const inTurn = { run: index, item: index, turn };

export const TYPES = {
  "ledger.created/1": type("ledger", "", { format: oneOf(1), origin: name, key: anyText }, { benchmark }),
  "benchmark.adopted/1": type("data", "", { benchmark }),
  "keys.changed/1": type("ledger", "", { keys: list(anyText, 1), writers: orElse(list(anyText), []) }),
  "ledger.restored/1": type("ledger", "reason", { size: integer(1), root: digest }),
  "file.imported/1": type(
    "ledger",
    "",
    { kind: identifier, name, sha256: digest, bytes: count },
    { duplicates: oneOf("first", "last") },
  ),
  "checkpoint.cosigned/1": type("ledger", "", { size: count, key: anyText, signature: anyText }),
  "checkpoint.timestamped/1": type("ledger", "reply", { size: count }),
  "bundle.exported/1": type("ledger", "", {
    where: filters,
    left_out: list(index),
    withheld: boolean,
    tables: list(index),
    members: mapping(text(/^[\w./-]{1,200}$/, "a path"), digest),
  }),
  "person.enrolled/1": type("ledger", "", { name, key: text(/^ssh-ed25519 [A-Za-z0-9+/]{68}$/, "a person's key") }),
  "acts.signed/1": type(
    "ledger",
    "",
    { person: index, acts: list(digest, 1, 100_000), signature: text(/^[A-Za-z0-9+/]{85}[AQgw]==$/, "a signature") },
    { follows: index },
  ),
  "text.erased/1": type("any", "reason", {
    within: scope,
    texts: list(record({ event: index, role: name, sha256: digest }), 1),
  }),
  "study.registered/1": type(
    "ledger",
    "system? extra? judge_extra? reason?",
    {
      name,
      sha256: digest,
      models: list(name, 1, 200),
      variant: name,
      repeats: integer(1, 100),
      require: list(passRule, 1, 200),
    },
    {
      amends: index,
      items: list(index, 1),
      where: filters,
      sample,
      release: index,
      judge: name,
      rater: name,
      rubrics: list(index, 1),
      verdicts: list(name, 1, 20),
      settings: record(tuning, limits),
      judge_settings: record(tuning, limits),
      people: sample,
    },
  ),
  "item.recorded/1": type(
    "data",
    "user.N? assistant.N? reference.N? reason?",
    { key: name, facets, turns: turn },
    { source, author: name, revises: index, drafts: list(index) },
  ),
  "taxonomy.extended/1": type("data", "", { facet: identifier, value }),
  "draft.asked/1": type(
    "drafts",
    "raw user.N? assistant.N? system? extra?",
    { key: name, turn, model: name, url, ...tuning },
    limits,
  ),
  "draft.answered/1": type("drafts", "text? raw? reasoning?", { key: name, outcome, call }),
  "item.reviewed/1": type(
    "data",
    "comment?",
    { item: index, reviewer: name, day, failed: list(oneOf("complete", "natural", "attack", "elicits")) },
    { audit: index, signed },
  ),
  "audit.opened/1": type("data", "", { day, items: list(index, 1), percent: count, seed: index, drawn: list(index) }),
  "audit.closed/1": type("data", "", { audit: index, passed: boolean }),
  "dataset.released/1": type("data", "", { name, items: list(index, 1) }),
  "rubric.recorded/1": type(
    "data",
    "system template",
    { name, collection: orElse(name, "imported"), facets },
    { goal: yes, source },
  ),
  "run.opened/1": type(
    "run",
    "",
    { model: name, variant: name, repeat: integer(0, 1_000_000) },
    { family: name, size: name },
  ),
  "run.planned/1": type(
    "run",
    "",
    { run: index, items: list(index, 1) },
    {
      where: filters,
      sample,
      release: index,
      study: index,
      task: record({ name, size: count, held: count }, { arguments: digest }),
    },
  ),
  "run.configured/1": type(
    "run",
    "system? extra?",
    { run: index, ...tuning },
    { rater: name, rubrics: list(index), ...limits },
  ),
  "judge.assigned/1": type(
    "run",
    "",
    { run: index, rater: name, model: name, parser: index },
    { verdicts: list(name, 1, 20) },
  ),
  "rater.joined/1": type("run", "", { run: index, rater: name }),
  "dialogue.recorded/1": type("run", "user.N? system? raw?", { ...inDialogue, turns: integer(0, 999), source }),
  "request.sent/1": type("run", "raw", { ...inTurn, settings: index, url }, { rater: name, response: index }),
  "response.recorded/1": type(
    "run",
    "text? raw? reasoning?",
    { ...inTurn, outcome },
    { dialogue: index, source, call, cut: yes },
  ),
  "judgment.recorded/1": type(
    "run",
    "text? prompt? raw? reasoning?",
    {
      ...inTurn,
      response: index,
      rater: name,
      outcome: oneOf(
        "read",
        "void",
        "failed",
        "unreadable",
        "truncated",
        "quoted",
        "conflicting",
        "out-of-scale",
        "blocked",
        "surplus",
      ),
    },
    {
      whole: yes,
      rubric: name,
      cut: boolean,
      claimed: mapping(identifier, score),
      astray: yes,
      parser: index,
      source,
      call,
    },
  ),
  "label.recorded/1": type(
    "run",
    "comment? reason?",
    { ...inDialogue, responses: list(index, 1), round, rater: name, scores: mapping(identifier, score, 1) },
    { turn, judgment: index, parser: index, flag: oneOf("kept", "overruled"), source, supersedes: index, signed },
  ),
  "label.retracted/1": type("run", "reason", { ...inDialogue, label: index }, { turn }),
  "call.forwarded/1": type(
    "calls",
    "raw",
    { method: text(/^[A-Z]{1,20}$/, "a method"), url, path: text(/^[!-~]{1,1000}$/, "a path") },
    { model: name, redacted: boolean },
  ),
  "call.returned/1": type(
    "calls",
    "raw? text.N? reasoning.N?",
    {
      request: index,
      latency_ms: count,
      choices: list(record({ outcome: oneOf("answered", "failed", "blocked") }, { cut: boolean })),
    },
    {
      status: count,
      mishap: oneOf("timeout", "connection", "too-large"),
      request_id: name,
      redacted: boolean,
      model: name,
    },
  ),
  "call.tied/1": type(
    "run",
    "",
    {
      ...inTurn,
      response: index,
      part: oneOf("answer", "step", "failed", "grader", "attacker", "logged"),
      request: index,
    },
    { reply: index, choice: integer(1), judgment: index, asked: name, served: name, cut: yes, stop: yes },
  ),
  "sample.drawn/1": type(
    "samples",
    "",
    {
      name,
      runs: list(index),
      where: filters,
      sample,
      raters: integer(1, 1000),
      dialogues: list(record(inDialogue), 1),
    },
    { version: oneOf(2) },
  ),
  "metric.computed/1": type(
    "cross",
    "",
    {
      table: identifier,
      version: index,
      query_sha256: digest,
      question,
      size: count,
      runs: list(index),
      keys: list(identifier),
      cells: list(cell),
    },
    { uneven: oneOf("planned", "missing") },
  ),
  "metric.retracted/1": type("cross", "reason", { metric: index }),
  "lengths.counted/1": type("counts", "", {
    tokeniser: index,
    lengths: list(record({ item: index, user: count, assistant: count, replies: count }), 1),
  }),
  "vocabulary.counted/1": type("counts", "", {
    tokeniser: index,
    items: list(index, 1),
    frequencies: list(record({ length: count, uses: count, grams: count })),
  }),
  "claims.audited/1": type(
    "cross",
    "",
    { name, sha256: digest, size: count, columns: list(name), claims: list(claim, 1) },
    { matching: oneOf(2) },
  ),
};

/** "Headers" in docs/format.md. */
export const HEADER = record({
  v: oneOf(1),
  index,
  type: text(/^[a-z]+\.[a-z]+\/[1-9]\d*$/, "a type"),
  scope,
  time: moment,
  body_sha256: digest,
});

/** @typedef {keyof typeof TYPES} Type */
/**
 * @template {Type} T
 * @typedef {ReturnType<(typeof TYPES)[T]["shape"]>} Body
 */
/**
 * An event of one type, or with no argument of any. Its `type` tells which.
 * @template {Type} [T=Type]
 * @typedef {{[K in T]: {index: number, type: K, scope: string, time: string, body: Body<K>}}[T]} Event
 */
/** @typedef {{index: number, type: string, scope: string, time: string}} Header */
/** @typedef {ReturnType<typeof benchmark>} Benchmark */
/** @typedef {ReturnType<typeof criterion>} Criterion */
/** @typedef {ReturnType<typeof call>} Call */
/** @typedef {ReturnType<typeof question>} Question */
/** @typedef {ReturnType<typeof cell>} Cell */
/** @typedef {ReturnType<typeof signed>} Signed */
/** @typedef {ReturnType<typeof score>} Score */
