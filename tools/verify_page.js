/**
 * Runs the core of the verifier for browsers under Node, and prints one line of JSON for each bundle.
 *
 * usage: node tools/verify_page.js [--person KEY]... BUNDLE KEY [BUNDLE KEY]...
 *
 * A KEY is a public key, or a file that holds one. The exit status is 1 if a bundle is refused.
 */

import { existsSync, readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { verify } from "../src/sbl_ledger/verifier/js/verify.js";
import { reportOf } from "../src/sbl_ledger/verifier/js/views/report.js";

/** @param {string} key */
const keyIn = (key) => (existsSync(key) ? readFileSync(key, "utf8") : key);

const { values, positionals: words } = parseArgs({
  options: { person: { type: "string", multiple: true } },
  allowPositionals: true,
});
if (!words.length || words.length % 2) {
  console.error("usage: node tools/verify_page.js [--person KEY]... BUNDLE KEY [BUNDLE KEY]...");
  process.exit(2);
}

for (let at = 0; at < words.length; at += 2) {
  const [bundle, key] = words.slice(at);
  const outcome = await verify({
    file: new Blob([readFileSync(bundle)]),
    key: keyIn(key),
    people: values.person?.map(keyIn).join("\n"),
  });
  if (outcome.verdict === "refused") process.exitCode = 1;
  console.log(JSON.stringify({ bundle, ...reportOf(outcome) }));
}
