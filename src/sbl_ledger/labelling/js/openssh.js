/** An Ed25519 private key as OpenSSH writes it without a passphrase: PROTOCOL.key in OpenSSH's source. */

/** @import { Bytes } from "../../verifier/js/bytes.js" */

import { concat, fromBase64, fromUtf8, sameBytes, toBase64, toUtf8, viewOf } from "../../verifier/js/bytes.js";
import { SSH_PREFIX } from "../../verifier/js/signers.js";
import { Refusal } from "./refusal.js";

/** @typedef {{seed: Bytes, wire: Bytes}} KeyPair `wire` is the public key, with its type in front. */

const MAGIC = toUtf8("openssh-key-v1\0");
const BEGIN = "-----BEGIN OPENSSH PRIVATE KEY-----";
const END = "-----END OPENSSH PRIVATE KEY-----";
const BLOCK = 8;

/** @type {(number: number) => Bytes} */
const uint32 = (number) => Uint8Array.of(number >>> 24, number >>> 16, number >>> 8, number);

/** @type {(bytes: Uint8Array) => Bytes} */
const field = (bytes) => concat([uint32(bytes.length), bytes]);

/** @type {(pair: KeyPair, comment: string) => string} */
export function writePrivateKey({ seed, wire }, comment) {
  const check = crypto.getRandomValues(new Uint8Array(4));
  const secret = concat([check, check, wire, field(concat([seed, wire.slice(-32)])), field(toUtf8(comment))]);
  const padding = Uint8Array.from({ length: (BLOCK - (secret.length % BLOCK)) % BLOCK }, (_, at) => at + 1);
  const noCipher = ["none", "none", ""].map((text) => field(toUtf8(text)));
  const whole = concat([MAGIC, ...noCipher, uint32(1), field(wire), field(concat([secret, padding]))]);
  return [BEGIN, ...(toBase64(whole).match(/.{1,70}/g) ?? []), END, ""].join("\n");
}

class Fields {
  #rest;

  /** @param {Bytes} bytes */
  constructor(bytes) {
    this.#rest = bytes;
  }

  /** @param {number} length */
  take(length) {
    if (length > this.#rest.length) throw new Refusal("notKey");
    const taken = this.#rest.slice(0, length);
    this.#rest = this.#rest.slice(length);
    return taken;
  }

  next() {
    return this.take(viewOf(this.take(4)).getUint32(0));
  }
}

/** @type {(text: string) => KeyPair} */
export function readPrivateKey(text) {
  if (text.trimStart().startsWith("ssh-")) throw new Refusal("publicKey");
  const body = text.split(BEGIN)[1]?.split(END)[0] ?? "";
  const outer = new Fields(fromBase64(body.replace(/\s/g, "")) ?? new Uint8Array());
  if (!sameBytes(outer.take(MAGIC.length), MAGIC)) throw new Refusal("notKey");
  if (fromUtf8(outer.next()) !== "none") throw new Refusal("lockedKey");
  outer.next(); // how a passphrase would be stretched
  outer.next(); // and with which options
  outer.take(4); // how many keys there are, which is always one
  const wire = outer.next();
  if (!sameBytes(wire.slice(0, -32), SSH_PREFIX)) throw new Refusal("notKey");
  const secret = new Fields(outer.next());
  secret.take(8 + wire.length); // the two checks, and the public key again
  return { seed: new Fields(secret.next()).take(32), wire };
}
