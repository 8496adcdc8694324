/** Bytes, their spellings, and the browser's own SHA-256 and inflation. */

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));
const DECODER = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const ENCODER = new TextEncoder();
const SLICE = 1 << 16;

/** @type {(bytes: Uint8Array) => string} */
export const toHex = (bytes) => Array.from(bytes, (byte) => HEX[byte]).join("");

/** @type {(text: string) => Bytes} */
export const toUtf8 = (text) => ENCODER.encode(text);

/** @type {(bytes: Uint8Array) => string | undefined} Undefined unless they are UTF-8. */
export function fromUtf8(bytes) {
  try {
    return DECODER.decode(bytes);
  } catch {
    return undefined;
  }
}

/** @type {(text: string) => Bytes | undefined} Undefined unless it is padded base64, in its one right spelling. */
export function fromBase64(text) {
  try {
    const binary = atob(text);
    return btoa(binary) === text ? Uint8Array.from(binary, (character) => character.charCodeAt(0)) : undefined;
  } catch {
    return undefined;
  }
}

/** @type {(bytes: Uint8Array) => string} */
export const toBase64 = (bytes) => btoa(String.fromCharCode(...bytes));

/** @type {(pieces: Uint8Array[]) => Bytes} */
export function concat(pieces) {
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

/** @type {(one: Uint8Array, other: Uint8Array) => boolean} */
export const sameBytes = (one, other) => one.length === other.length && one.every((byte, at) => byte === other[at]);

/** @type {(bytes: Uint8Array) => DataView} */
export const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** @type {(bytes: Bytes) => Promise<Bytes>} */
export const sha256 = async (bytes) => new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));

/** @type {(bytes: Bytes) => Promise<string>} */
export const sha256Hex = async (bytes) => toHex(await sha256(bytes));

/**
 * The stream is fed in slices, so that it can stop at the limit.
 * @param {Bytes} packed
 * @param {"deflate" | "deflate-raw"} format
 * @param {number} limit
 */
async function inflateLeniently(packed, format, limit) {
  const { writable, readable } = new DecompressionStream(format);
  const writer = writable.getWriter();
  const reader = readable.getReader();
  const feed = async () => {
    for (let at = 0; at < packed.length; at += SLICE) await writer.write(packed.subarray(at, at + SLICE));
    await writer.close();
  };
  feed().catch(() => {}); // the reader meets the same error
  const pieces = [];
  let size = 0;
  try {
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      size += piece.value.length;
      if (size > limit) return await reader.cancel().then(() => undefined);
      pieces.push(piece.value);
    }
  } catch {
    return undefined;
  }
  return concat(pieces);
}

/** Browsers refuse bytes past the end of a stream, as the standard says. Node does not. */
const ignoresPadding = inflateLeniently(Uint8Array.of(3, 0, 0), "deflate-raw", 0).then(Boolean, () => false);

/**
 * Undefined if the stream is damaged, does not end with its last byte, or holds more than `limit` bytes.
 * The format `deflate` is zlib's.
 * @type {typeof inflateLeniently}
 */
export async function inflate(packed, format, limit) {
  if ((await ignoresPadding) && (await inflateLeniently(packed.subarray(0, -1), format, limit))) return undefined;
  return inflateLeniently(packed, format, limit);
}
