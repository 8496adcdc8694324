/** What the browser keeps across a closed tab. Where it will not, things last as long as the page is open. */

const PREFIX = "sbl-ledger/";

export class Store {
  /** @type {Map<string, string>} What the browser refused to keep. */
  #refused = new Map();
  #onRefusal;

  /** @param {() => void} onRefusal */
  constructor(onRefusal) {
    this.#onRefusal = onRefusal;
    this.set("probe", true);
  }

  get keepsAll() {
    return this.#refused.size === 0;
  }

  /**
   * It is read anew each time, since another tab may have the same page open.
   * @type {(name: string) => any}
   */
  get(name) {
    try {
      return JSON.parse(this.#refused.get(name) ?? localStorage.getItem(PREFIX + name) ?? "");
    } catch {
      return undefined;
    }
  }

  /** @type {(name: string, value: unknown) => void} */
  set(name, value) {
    const text = JSON.stringify(value);
    try {
      localStorage.setItem(PREFIX + name, text);
      this.#refused.delete(name);
    } catch {
      this.#refused.set(name, text);
      this.#onRefusal();
    }
  }
}
