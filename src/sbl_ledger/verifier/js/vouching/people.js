/** Who labelled or reviewed, with which key, and whether the reader has that key from them. */

import { toBase64 } from "../bytes.js";
import { Obstacle } from "../findings.js";
import { fingerprintOf, sshKey } from "../signers.js";
import { grouped } from "../tables/cells.js";

/** @import { State } from "../state.js" */
/** @typedef {Awaited<ReturnType<typeof peopleOf>>} People */

/**
 * The fingerprint of each key, by the key as it is enrolled.
 * @param {string} text The lines of some .pub files.
 */
export async function peoplesKeys(text) {
  /** @type {Map<string, string>} */
  const keys = new Map();
  if (text.includes("PRIVATE KEY")) throw new Obstacle("Among people's keys is a private one. Give the public one.");
  // A key may also follow another on its line, where a paste has lost the line feeds.
  for (const line of text.split(/[\r\n]|\s(?=ssh-)/).filter((each) => each.trim())) {
    const wire = sshKey(line.trim());
    if (!wire) {
      const advice = "Each is one line that starts with “ssh-ed25519”.";
      throw new Obstacle(`“${line.trim().slice(0, 30)}” is not a person's whole key. ${advice}`);
    }
    keys.set(`ssh-ed25519 ${toBase64(wire)}`, await fingerprintOf(wire));
  }
  return keys;
}

/** @param {State} state Each label and review that bears a person's name. A review is of no run. */
function workIn(state) {
  const labels = state.all("label.recorded/1").filter(({ body }) => body.round !== "R1");
  return [...labels, ...state.all("item.reviewed/1")].map(({ index, body }) => ({
    event: index,
    run: "run" in body ? body.run : undefined,
    name: "run" in body ? body.rater : body.reviewer,
    person: state.signerOf(body.signed)?.index,
    digest: body.signed && state.digestOf(body.signed),
    correction: "run" in body ? state.dialogue(body)?.correctionOf(index)?.index : undefined,
  }));
}

/**
 * @param {State} state
 * @param {Map<string, string>} given The reader's `peoplesKeys`.
 */
export async function peopleOf(state, given) {
  const work = workIn(state);
  const workBy = grouped(work, ({ person }) => person);
  const statementsBy = grouped(state.all("acts.signed/1"), ({ body }) => body.person);
  const enrolled = [];
  for (const { index, body } of state.all("person.enrolled/1")) {
    const theirs = workBy.get(index) ?? [];
    const carriedOut = new Set(theirs.map(({ digest }) => digest));
    /** @type {Map<string, number>} For each digest, the first statement that lists it. */
    const dropped = new Map();
    for (const statement of statementsBy.get(index) ?? []) {
      for (const act of statement.body.acts) {
        if (!carriedOut.has(act) && !dropped.has(act)) dropped.set(act, statement.index);
      }
    }
    const own = new Set(theirs.map(({ event }) => event));
    const reviews = theirs.filter(({ run }) => run === undefined).length;
    enrolled.push({
      event: index,
      name: body.name,
      fingerprint: await fingerprintOf(/** @type {import("../bytes.js").Bytes} */ (sshKey(body.key))),
      isKnown: given.has(body.key),
      labels: theirs.length - reviews,
      reviews,
      dropped: [...dropped.values()],
      setAside: theirs.flatMap(({ correction }) => (correction && !own.has(correction) ? correction : [])),
    });
  }
  return { work, enrolled, given: [...given.values()] };
}
