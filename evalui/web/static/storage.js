// Values in localStorage, each under a key of its own, so that two tabs never overwrite each other's.

export class Store {
  /** What the browser would not keep: it lasts only as long as this tab. */
  unstored = new Map();

  /** Without a name, nothing is stored. */
  constructor(name) {
    this.prefix = name && `evalui ${name} `;
  }

  #attempt(use) {
    try {
      return this.prefix ? use(localStorage) : null;
    } catch {
      return null; // storage is full or forbidden
    }
  }

  get(key) {
    return this.unstored.get(key) ?? this.#attempt((local) => JSON.parse(local.getItem(this.prefix + key)));
  }

  set(key, value) {
    const stored = this.#attempt((local) => {
      local.setItem(this.prefix + key, JSON.stringify(value));
      return true;
    });
    if (stored) this.unstored.delete(key);
    else this.unstored.set(key, value);
  }

  remove(key) {
    this.unstored.delete(key);
    this.#attempt((local) => local.removeItem(this.prefix + key));
  }

  keys() {
    const stored = (this.#attempt(Object.keys) ?? []).filter((key) => key.startsWith(this.prefix));
    return [...new Set([...stored.map((key) => key.slice(this.prefix.length)), ...this.unstored.keys()])];
  }

  clear() {
    for (const key of this.keys()) this.remove(key);
  }
}
