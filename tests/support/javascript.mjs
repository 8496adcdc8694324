/** Answers calls to the page's modules, for tests/support/javascript.py: a line of JSON in, and a line of JSON out. */

import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";

import * as disclosures from "../../src/sbl_ledger/verifier/js/disclosures/index.js";
import { Fault } from "../../src/sbl_ledger/verifier/js/findings.js";
import * as reading from "../../src/sbl_ledger/verifier/js/reading/index.js";
import { areAlike, matching1 } from "../../src/sbl_ledger/verifier/js/reading/names.js";
import { LISTS } from "../../src/sbl_ledger/verifier/js/reading/words.js";
import * as tables from "../../src/sbl_ledger/verifier/js/tables/index.js";
import { verify } from "../../src/sbl_ledger/verifier/js/verify.js";

/** Of the bundle that was opened last. */
let state, people;

async function open({ path, key, keys }) {
  const result = await verify({ file: new Blob([await readFile(path)]), key, people: keys });
  ({ state, people } = result.evidence ?? {});
  return result.reason ?? state.all("metric.computed/1").map(({ body }) => body);
}

function recomputed(metric) {
  try {
    const table = tables.recompute(state, metric);
    if ("unchecked" in table) return table;
    return table.rows.map(({ entries }) =>
      entries.map(({ dialogue, gives }) => [dialogue.item.body.key, gives?.toString()]),
    );
  } catch (error) {
    if (error instanceof Fault) return { fault: error.message };
    throw error;
  }
}

function account() {
  const namesOf = ({ run, rater = null }) => {
    const { model = null, variant = null, repeat = null } = run?.opened.body ?? {};
    return { model, variant, repeat, rater };
  };
  const results = tables.headline(state);
  return {
    derived: disclosures.DERIVED,
    not_derived: disclosures.NOT_DERIVED,
    results: results.map((each) => {
      const { table, cell } = each;
      return {
        ...namesOf(each),
        ...each.keys,
        table: table.name,
        cell,
        bounds: tables.bounds(table, each).map(String),
      };
    }),
    people: people.enrolled,
    warnings: disclosures
      .warnings(state, results, people)
      .map((each) => ({ ...each, run: undefined, ...namesOf(each) })),
  };
}

const FUNCTIONS = {
  verdict: (judgment) => reading.readVerdict({ ...judgment, reply: judgment.reply ?? undefined }),
  reply: ({ raw, ...exchange }) => reading.readReply({ ...exchange, raw: Buffer.from(raw, "hex") }),
  recoded: (hex) => {
    const text = reading.decodeText(Buffer.from(hex, "hex"));
    return text === undefined ? null : [text, Buffer.from(reading.encodeText(text)).toString("hex")];
  },
  open,
  recomputed,
  account,
  matching1,
  alike: ([one, other]) => areAlike(one, other),
  words: () => LISTS,
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, cases] = JSON.parse(line);
  const results = [];
  for (const each of cases) results.push(await FUNCTIONS[name](each));
  console.log(JSON.stringify(results));
}
