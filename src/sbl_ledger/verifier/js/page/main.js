/** The form, the progress and the verdict. */

import { showCell } from "./cell.js";
import { Checker } from "./checker.js";
import { byId, h } from "./dom.js";
import { sectionsOf, verdictOf } from "./report.js";

/** @import { Step } from "../findings.js" */
/** @import { Report } from "../views/report.js" */

const form = byId("form", HTMLFormElement);
const fileInput = byId("bundle", HTMLInputElement);
const keyInput = byId("key", HTMLInputElement);
const witnessInput = byId("witness", HTMLInputElement);
const signOffInput = byId("sign-off", HTMLInputElement);
const signerInput = byId("signer", HTMLInputElement);
const peopleInput = byId("people", HTMLTextAreaElement);
const stopButton = byId("stop", HTMLButtonElement);
const status = byId("status", HTMLElement);
const progress = byId("progress", HTMLElement);
const result = byId("result", HTMLElement);
const sought = byId("sought", HTMLElement);
const cellPanel = h("div", { id: "cell", tabIndex: -1 });

/** @type {Record<Step, string>} In their order. */
const DOING = {
  bundle: "Opening the bundle",
  bodies: "Reading its records",
  tree: "Checking that none was changed",
  signatures: "Checking the signatures",
  blobs: "Checking the texts",
  rules: "Reading each reply again",
  metrics: "Counting the numbers again",
};

/** @type {Checker | undefined} */
let checker;
/** @type {Report | undefined} */
let report;

/** "Addresses" in docs/publishing.md. Anyone can write one, so it gives no key, and only plain words of it are shown. */
function address() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  /** @type {(name: string, form: RegExp) => string | undefined} */
  const get = (name, form) => form.exec(parameters.get(name) ?? "")?.[0];
  return {
    cell: get("cell", /^\d{1,16}\.\d{1,16}$/),
    bundle: get("bundle", /^[\w.-]{1,100}$/),
    sha256: get("sha256", /^[0-9a-f]{64}$/),
  };
}

/** A verdict is about what the form held, so it goes when that changes. */
function reset() {
  checker?.stop();
  checker = report = undefined;
  delete status.dataset.verdict;
  status.className = "";
  status.replaceChildren();
  result.replaceChildren();
  cellPanel.replaceChildren();
  stopButton.hidden = progress.hidden = true;
}

/** @type {(step: Step, share: number) => void} */
function showProgress(step, share) {
  const steps = Object.keys(DOING);
  const words = `Step ${steps.indexOf(step) + 1} of ${steps.length}: ${DOING[step]}…`;
  if (status.textContent !== words) status.textContent = words;
  progress.firstElementChild?.setAttribute("value", String((steps.indexOf(step) + share) / steps.length));
}

/** @type {(reason: string) => Report} */
const couldNotCheck = (reason) => ({ verdict: "refused", step: undefined, isFault: false, reason });

async function check() {
  reset();
  const file = fileInput.files?.[0];
  if (!file) return showReport(couldNotCheck("Choose the bundle first: the zip file that came with the results."));
  stopButton.hidden = progress.hidden = false;
  showProgress("bundle", 0);
  checker = new Checker(showProgress);
  const vouching = { witnesses: witnessInput.value, signOff: signOffInput.files?.[0], signer: signerInput.value };
  const asking = checker.ask("verify", { file, key: keyInput.value, people: peopleInput.value, ...vouching });
  await showReport(await asking.catch((error) => couldNotCheck(`The check broke off: ${error.message}`)));
}

/** @param {Report} found */
async function showReport(found) {
  report = found;
  stopButton.hidden = progress.hidden = true;
  const { tone, content } = verdictOf(found);
  status.className = `card ${tone}`;
  status.replaceChildren(...content);
  if (found.verdict !== "refused") result.replaceChildren(cellPanel, ...sectionsOf(found));
  await followAddress();
  if (report !== found) return;
  status.dataset.verdict = found.verdict;
  status.focus({ preventScroll: true });
  status.scrollIntoView();
}

async function followAddress() {
  const { cell, bundle, sha256 } = address();
  sought.hidden = !cell || report !== undefined;
  sought.textContent =
    `You came for one number. Choose its bundle${bundle ? `, ${bundle},` : ""} below and give the key. ` +
    "The number then opens with its evidence.";
  if (!cell || !checker || !report || report.verdict === "refused") return cellPanel.replaceChildren();
  if (sha256 && sha256 !== report.sha256) {
    const words =
      "The link that you followed is to a number in another bundle. " +
      "The verdict and the numbers here are of the file that you chose.";
    return cellPanel.replaceChildren(h("p", { className: "card warn" }, words));
  }
  await showCell(cellPanel, checker, cell);
}

async function goToAddress() {
  await followAddress();
  if (!cellPanel.hasChildNodes()) return;
  cellPanel.focus({ preventScroll: true });
  cellPanel.scrollIntoView();
}

/**
 * A JSON file is taken for a sign-off, and another short file that is no zip for a key. A person's key is the
 * signer's, unless it is dropped on the box for people's keys.
 * @param {DragEvent} event
 */
async function drop(event) {
  document.body.classList.remove("dropping");
  const files = [...(event.dataTransfer?.files ?? [])];
  if (!files.length) return;
  event.preventDefault();
  reset();
  for (const file of files) {
    if (event.target === peopleInput && file.size < 100_000) {
      peopleInput.value = `${peopleInput.value}\n${await file.text()}`.trim();
      continue;
    }
    let input = file.name.endsWith(".json") ? signOffInput : fileInput;
    if (file.size < 1000 && !/\.(zip|json)$/.test(file.name)) {
      const text = (await file.text()).trim();
      const isOfWitness = /\+[0-9a-f]{8}\+B/.test(text); // its first byte is 4
      input = text.startsWith("ssh-") ? signerInput : isOfWitness ? witnessInput : keyInput;
      input.value = text;
    } else {
      const chosen = new DataTransfer();
      chosen.items.add(file);
      input.files = chosen.files;
    }
    input.closest("details")?.setAttribute("open", "");
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  check();
});
form.addEventListener("input", reset);
stopButton.addEventListener("click", reset);
result.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLAnchorElement && target.hash === location.hash) goToAddress();
});
addEventListener("hashchange", goToAddress);
addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", drop);
followAddress();
