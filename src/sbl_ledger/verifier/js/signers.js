/** A person's Ed25519 public key as OpenSSH writes it, and the bytes that they sign. */

/** @import { Bytes } from "./bytes.js" */

import { concat, fromBase64, sha256, toBase64, toHex, toUtf8 } from "./bytes.js";

/** The key's type and the length of what follows, in the wire form of RFC 8709. */
export const SSH_PREFIX = toUtf8("\0\0\0\x0bssh-ed25519\0\0\0\x20");

/** @type {(line: string) => Bytes | undefined} The wire form of the key in a .pub file. */
export function sshKey(line) {
  const wire = fromBase64(/^ssh-ed25519[ \t]+(\S+)([ \t].*)?$/.exec(line)?.[1] ?? "");
  return wire?.length === 51 && toHex(wire).startsWith(toHex(SSH_PREFIX)) ? wire : undefined;
}

/** @type {(wire: Bytes) => Promise<string>} As `ssh-keygen -l` prints it. */
export const fingerprintOf = async (wire) => `SHA256:${toBase64(await sha256(wire)).slice(0, -1)}`;

/** @type {(type: string, payload: Bytes) => Bytes} DSSE's pre-authentication encoding. */
export const dsseMessage = (type, payload) =>
  concat([toUtf8(`DSSEv1 ${type.length} ${type} ${payload.length} `), payload]);
