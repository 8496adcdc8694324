/** The rater's key. The one that the page makes stays in the browser. One from a file is never stored. */

/** @import { Bytes } from "../../verifier/js/bytes.js" */
/** @import { Assignment } from "./assignment.js" */
/** @import { KeyPair } from "./openssh.js" */
/** @import { Store } from "./store.js" */

import { concat, fromBase64, toBase64 } from "../../verifier/js/bytes.js";
import { isSignature } from "../../verifier/js/notes.js";
import { SSH_PREFIX, sshKey } from "../../verifier/js/signers.js";
import { readPrivateKey } from "./openssh.js";
import { Refusal } from "./refusal.js";

/** What stands before the seed in the PKCS #8 form of an Ed25519 key (RFC 8410). */
const PKCS8_PREFIX = Uint8Array.of(0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20);

/** @type {(pair: KeyPair) => string} */
export const lineOf = ({ wire }) => `ssh-ed25519 ${toBase64(wire)}`;

/** @type {(pair: KeyPair, message: Bytes) => Promise<Bytes>} */
export async function sign({ seed }, message) {
  const key = await crypto.subtle.importKey("pkcs8", concat([PKCS8_PREFIX, seed]), "Ed25519", false, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign("Ed25519", key, message));
}

/** @type {() => Promise<KeyPair>} */
export async function newPair() {
  const keys = /** @type {CryptoKeyPair} */ (await crypto.subtle.generateKey("Ed25519", true, ["sign", "verify"]));
  const seed = new Uint8Array(await crypto.subtle.exportKey("pkcs8", keys.privateKey), PKCS8_PREFIX.length, 32);
  return { seed, wire: concat([SSH_PREFIX, new Uint8Array(await crypto.subtle.exportKey("raw", keys.publicKey))]) };
}

export class Keys {
  /** @type {KeyPair | undefined} */
  #loaded;
  #store;
  #chosenAs;

  /**
   * @param {Assignment} assignment
   * @param {Store} store
   * @param {KeyPair} fresh It becomes the browser's key for this rater and ledger, unless there is one.
   */
  constructor({ ledger, person }, store, fresh) {
    const kept = store.get(`key/${ledger}/${person}`);
    const [seed, wire] = [fromBase64(kept?.seed ?? ""), sshKey(kept?.line ?? "")];
    this.own = seed?.length === 32 && wire ? { seed, wire } : fresh;
    store.set(`key/${ledger}/${person}`, { seed: toBase64(this.own.seed), line: lineOf(this.own) });
    this.#store = store;
    this.#chosenAs = `signer/${ledger}/${person}`;
  }

  /** @returns {string} The public key that the labels go under. */
  get chosen() {
    return this.#store.get(this.#chosenAs) ?? lineOf(this.own);
  }

  set chosen(line) {
    this.#store.set(this.#chosenAs, line);
  }

  /** Undefined if the chosen key has to be loaded from its file. */
  get pair() {
    return [this.own, this.#loaded].find((pair) => pair && lineOf(pair) === this.chosen);
  }

  /** @param {Blob} file */
  async load(file) {
    if (file.size > 1 << 16) throw new Refusal("notKey");
    const pair = readPrivateKey(await file.text());
    const halvesFit = await isSignature(pair.wire.slice(-32), await sign(pair, pair.wire), pair.wire);
    if (!halvesFit) throw new Refusal("notKey");
    this.#loaded = pair;
    this.chosen = lineOf(pair);
  }
}
