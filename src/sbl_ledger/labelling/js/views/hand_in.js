/** Saving the signed file, what to tell the auditor, the rater's key, and going on from a saved file. */

/** @import { Desk } from "../desk.js" */

import { h, note } from "../../../verifier/js/page/dom.js";
import { fingerprintOf, sshKey } from "../../../verifier/js/signers.js";
import { button, heading } from "../desk.js";
import { lineOf } from "../keys.js";
import { writePrivateKey } from "../openssh.js";
import { Refusal } from "../refusal.js";
import { readSigned, writeSigned } from "../signed_file.js";

/** @type {(name: string, text: string) => void} */
function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
}

/** @type {(desk: Desk) => Promise<[message: string, isBad: boolean]>} */
export async function save({ assignment, labels, keys, words }) {
  const given = labels.given;
  if (!given.length) return [words.nothingToSave, true];
  if (!keys.pair) return [words.keyNeeded, true];
  const name = `${assignment.name}-${assignment.person}.labels.json`;
  download(name, await writeSigned(assignment, given, keys.pair));
  labels.isSaved = true;
  return [words.saved(name, given.length), false];
}

/** @type {(desk: Desk, file: Blob) => Promise<string>} */
async function loadLabels({ assignment, labels, keys, words }, file) {
  const { key, found } = await readSigned(assignment, file);
  let fitting = 0;
  for (const part of labels.parts.flat()) {
    const label = found.get(part.id);
    if (!label) continue;
    labels.takeIn(part, label);
    fitting += 1;
  }
  keys.chosen = key;
  return words.loaded(fitting) + (fitting < found.size ? words.notLoaded(found.size - fitting) : "");
}

/** @type {(desk: Desk, id: string, label: string, load: (file: Blob) => Promise<string>) => HTMLElement[]} */
function chooser(desk, id, label, load) {
  const input = h("input", { id, type: "file" });
  input.onchange = async () => {
    const file = input.files?.[0];
    try {
      if (file) desk.handIn(await load(file));
    } catch (error) {
      desk.handIn(desk.words.refusals[error instanceof Refusal ? error.reason : "unreadable"], true);
    }
  };
  return [h("label", { htmlFor: id }, label), input];
}

/** @param {Desk} desk */
function receipt({ assignment, labels, keys, words }) {
  const lines = h("div", { id: "receipt", className: "text" });
  fingerprintOf(sshKey(keys.chosen) ?? new Uint8Array()).then((fingerprint) => {
    const { person, name } = assignment;
    lines.textContent = words.receipt(person, name, labels.given.length, keys.chosen, fingerprint);
  });
  const outcome = h("span", { role: "status" });
  async function copy() {
    try {
      await navigator.clipboard.writeText(lines.textContent);
      outcome.textContent = words.copied;
    } catch {
      getSelection()?.selectAllChildren(lines);
      outcome.textContent = words.notCopied;
    }
  }
  return [lines, h("p", {}, button(words.copy, copy), " ", outcome)];
}

/** @param {Desk} desk */
function aboutKey(desk) {
  const { assignment, keys, words } = desk;
  if (keys.pair === keys.own) {
    const keep = () => download(`${assignment.person}.private-key`, writePrivateKey(keys.own, assignment.person));
    return [h("p", {}, words.aboutOwnKey), Object.assign(button(words.downloadKey, keep), { id: "download-key" })];
  }
  function useOwn() {
    keys.chosen = lineOf(keys.own);
    desk.handIn();
  }
  const state = keys.pair ? h("p", {}, words.aboutLoadedKey) : h("p", { className: "card warn" }, words.keyNeeded);
  return [state, Object.assign(button(words.useOwnKey, useOwn), { id: "own-key" }), note(words.aboutOtherKey)];
}

/** @param {Desk} desk */
function overview(desk) {
  const marks = { done: " ✓", begun: " …", blank: "" };
  const cells = desk.labels.states.map((state, at) => {
    const cell = button(`${at + 1}${marks[state]}`, () => desk.open(at), state);
    return Object.assign(cell, { ariaLabel: `${at + 1}: ${desk.words.states[state]}` });
  });
  return h("div", { className: "overview" }, cells);
}

/** @type {(desk: Desk, message?: string, isBad?: boolean) => HTMLElement} */
export function handInView(desk, message, isBad) {
  const { labels, keys, words } = desk;
  const given = labels.given.length;
  const open = labels.states.filter((state) => state !== "done").length;
  const begun = labels.states.filter((state) => state === "begun").length;
  const saveButton = button(words.save, async () => desk.handIn(...(await save(desk))), "main");
  return h(
    "div",
    { className: "prose" },
    heading(words.views.handIn),
    message && h("p", { id: "message", className: `card ${isBad ? "bad" : "good"}`, role: "alert" }, message),
    h("h2", {}, words.stepSave),
    h("p", {}, h("strong", {}, words.count(given, open)), " ", given > 0 && !labels.isSaved && words.unsaved),
    begun > 0 && h("p", { id: "begun" }, words.begun(begun)),
    h("p", {}, words.aboutSave),
    Object.assign(saveButton, { id: "save" }),
    open > 0 && button(words.goOn, () => desk.open(labels.unfinished(0)), "beside"),
    h("h2", {}, words.stepTell),
    h("p", {}, words.aboutTell),
    receipt(desk),
    h("h2", {}, words.stepKey),
    aboutKey(desk),
    chooser(desk, "key-file", words.loadKey, (file) => keys.load(file).then(() => words.keyLoaded)),
    h("h2", {}, words.elsewhere),
    chooser(desk, "labels-file", words.loadLabels, (file) => loadLabels(desk, file)),
    h("h2", {}, words.overview),
    overview(desk),
  );
}
