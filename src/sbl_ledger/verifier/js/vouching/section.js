/** What the page says of witnesses, of a sign-off, and of the people who signed their work. */

import { counted } from "../findings.js";
import { h, note } from "../page/dom.js";

/** @typedef {ReturnType<typeof import("./witnesses.js").coverage>} Witnesses */
/** @typedef {import("./sign_off.js").SignOff} SignOff */

/** @type {(time: string) => string} */
const inWords = (time) => `${time.slice(0, 10)} at ${time.slice(11, 19)} UTC`;

/** @type {(lead: string, names: string[], className?: string) => HTMLElement | false} */
const line = (lead, names, className = "") =>
  names.length > 0 && h("p", { className }, `${lead}: ${names.join("; ")}.`);

/** @param {{witnesses: Witnesses, signOff: SignOff | undefined}} report */
export function vouchers({ witnesses: { named, others }, signOff }) {
  const cards = [...named.map(witnessCard), ...(signOff ? [signOffCard(signOff)] : [])];
  if (!cards.length && !others.length) return [];
  const unproven = line("Without the witness's own key, the cosignatures under these names prove nothing", others);
  return [h("h2", {}, "Who vouches for it"), ...cards, h("div", {}, unproven)];
}

/** @param {import("../views/report.js").Accepted} report */
export function signers({ people, leavesRunsOut }) {
  if (!people.length) return [];
  const cards = people.map(({ name, fingerprint, isKnown, labels, reviews, dropped, setAside }) => {
    const work = `${counted(labels, "rating")} and ${counted(reviews, "review")}`;
    const [tone, whose] = isKnown ? ["good", "A key that you gave"] : ["warn", "Not a key that you gave"];
    const absent = `${counted(dropped, "more that they signed is", "more that they signed are")} NOT here.`;
    return h(
      "div",
      { className: "card person" },
      h("h3", {}, h("bdi", {}, name)),
      h("p", {}, `Signed ${work} with `, h("bdi", {}, fingerprint)),
      h("p", { className: `tag ${tone}` }, whose),
      dropped > 0 &&
        h("p", { className: "card warn" }, absent, leavesRunsOut && " That may be because the bundle leaves out runs."),
      setAside.length > 0 &&
        h("p", { className: "card warn" }, `Retracted or replaced WITHOUT their key: ${setAside.length}.`),
    );
  });
  const lead =
    "The owner can make keys too, so get each from its person. Ask them also how much they signed: " +
    "a bundle cannot show that their latest work is in it.";
  return [h("h2", {}, "Who signed their ratings and reviews"), h("p", {}, lead), ...cards];
}

/** @param {Witnesses["named"][number]} witness */
function witnessCard({ name, size, seconds, covered, notCovered }) {
  const when = inWords(new Date(seconds * 1000).toISOString());
  const entries = counted(size, "entry", "entries");
  return h(
    "div",
    { className: "card" },
    h("h3", {}, "Witnessed by ", h("bdi", {}, name)),
    h("p", {}, `On ${when} it cosigned the first ${entries}, and it vouches for no other history of those.`),
    line("That covers the results of", covered),
    line("Later entries could have changed a result, so it does NOT cover", notCovered, "card warn"),
    note("A witness sees only hashes. It does not say that the results are right, or the latest."),
  );
}

/** @param {SignOff} signOff */
function signOffCard({ signer, statement, time, fingerprint, warnings, ledger }) {
  return h(
    "div",
    { className: "card" },
    h("h3", {}, "Signed off by ", h("bdi", {}, signer.name)),
    h("p", { className: "said" }, statement),
    line("They accept these warnings", warnings.accepted),
    line("They saw these warnings, and have NOT accepted them", warnings.unaccepted, "card warn"),
    !ledger.anchored && h("p", {}, "They did not hold the bundle against its owner's key."),
    note(
      `The signer's key that you gave, ${fingerprint}, signed this on ${inWords(time)} by their clock. ` +
        "It is about this very bundle and its results. " +
        "Its warnings were compared only for the kinds that this page looks for.",
    ),
  );
}
