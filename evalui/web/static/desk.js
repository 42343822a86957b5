// All talk with the server: the outbox goes up, and cards come down before they are needed.
import { afterPaint } from "./dom.js";
import { Store } from "./storage.js";

// Times are in milliseconds.
const HEARTBEAT = 20_000;
const WAITING = 3000;
const COUNT_EVERY = 1000;
const IDLE = 600_000;
const TIMEOUT = 20_000;
const LONGEST_BACKOFF = 4000;
const MOST_RATINGS = 100;
const MOST_CHARACTERS = 250_000;
const DRAFTS_LAST = 14 * 86_400_000;

const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
// Half an emoji in a comment would make the whole request unreadable.
const wellFormed = (_, value) => (typeof value === "string" ? value.replace(/\p{Cs}/gu, "\ufffd") : value);

/** Where the answers that are not submitted yet are kept. */
export const draftKey = (deal, isCorrection) => (isCorrection ? `${deal} again` : `${deal}`);

export class Desk {
  cards = [];
  state = "loading";
  setup = null;
  progress = null;
  /** Why the server would not take ratings, each as {reason, criterion}, until the person has read it. */
  refusals = [];
  /** Exchanges that have failed in a row. */
  failures = 0;
  #touched = Date.now();
  #counted = 0;
  #timer;
  #busy = false;
  #again = false;
  #stopped = false;

  constructor(base, mode, changed) {
    this.base = new URL(base, location.href);
    this.mode = mode;
    this.changed = changed;
    this.outbox = new Store(`${this.base.pathname} outbox`);
    this.drafts = new Store(`${this.base.pathname} drafts`);
    this.settings = new Store(`${this.base.pathname} settings`);
    for (const key of this.drafts.keys()) {
      if (Date.now() - this.drafts.get(key)?.at > DRAFTS_LAST) this.drafts.remove(key);
    }
    this.sync();
  }

  /** The outbox, oldest first, so that a correction arrives after what it corrects. */
  get unsent() {
    const entries = this.outbox.keys().map((id) => this.outbox.get(id));
    return entries.filter((entry) => entry?.rating).sort((a, b) => a.at - b.at);
  }

  get #active() {
    return Date.now() - this.#touched < IDLE;
  }

  touch() {
    const wasIdle = !this.#active;
    this.#touched = Date.now();
    if (wasIdle) this.sync();
  }

  rate(card, answer, isCorrection) {
    const rating = { ...answer, id: randomId(), deal: card.deal };
    const latest = this.unsent.at(-1)?.at ?? 0; // the clock may have been put back
    const entry = { rating, isCorrection, mode: this.mode, at: Math.max(Date.now(), latest + 1) };
    this.outbox.set(rating.id, entry);
    this.cards = this.cards.filter((held) => held.deal !== card.deal);
    this.#advance(entry);
    afterPaint(() => this.sync());
  }

  /** Counts a rating that the server has not counted yet. */
  #advance({ rating, isCorrection, mode }) {
    if (!this.progress || isCorrection || mode !== this.mode) return;
    this.progress.done += rating.skip ? 0 : 1;
    if (!this.progress.more) this.progress.left = Math.max(this.progress.left - 1, 0);
  }

  /** Resolves to the server's answer, or rejects with an error that has its `status` and `state`. */
  async post(name, body, options = { signal: AbortSignal.timeout(TIMEOUT) }) {
    const headers = { "Content-Type": "application/json" };
    const request = { method: "POST", headers, body: JSON.stringify(body, wellFormed), ...options };
    const response = await fetch(new URL(name, this.base), request);
    if (response.ok) return response.json();
    if (response.status === 401 || response.status === 403) this.#end("revoked");
    const { state } = await response.json().catch(() => ({}));
    throw Object.assign(new Error(`${name}: ${response.status}`), { status: response.status, state });
  }

  #request(active, count) {
    const ratings = [];
    let size = 0;
    for (const { rating } of this.unsent.slice(0, MOST_RATINGS)) {
      size += JSON.stringify(rating).length;
      if (ratings.length && size >= MOST_CHARACTERS) break;
      ratings.push(rating);
    }
    const have = this.cards.map((card) => card.deal);
    return { ratings, have, mode: this.mode, count, setup: this.setup?.version ?? null, active };
  }

  /** One exchange at a time, and each sets the time of the next. */
  async sync() {
    if (this.#stopped) return;
    if (this.#busy) {
      this.#again = true;
      return;
    }
    this.#busy = true;
    this.#again = false;
    const count = !this.cards.length || Date.now() - this.#counted >= COUNT_EVERY;
    const request = this.#request(this.#active, count);
    const reply = await this.post("sync", request).catch(() => null);
    this.#busy = false;
    if (this.#stopped) return;
    this.failures = reply?.held ? 0 : this.failures + 1;
    if (!this.failures) this.#take(reply, request);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.sync(), this.#pause(request));
    this.changed();
  }

  #pause(request) {
    // The jitter keeps a room of phones from all coming back in the same instant.
    if (this.failures) return Math.min(125 * 2 ** this.failures, LONGEST_BACKOFF) * (0.5 + Math.random() / 2);
    if (this.#again || this.unsent.length) return 0;
    if (!request.count) return COUNT_EVERY;
    return request.active && ["waiting", "paused"].includes(this.state) ? WAITING : HEARTBEAT;
  }

  #take(reply, request) {
    for (const { id, reason, criterion } of reply.refused) {
      const entry = this.outbox.get(id);
      // What was written comes back if the item does.
      if (entry) this.drafts.set(draftKey(entry.rating.deal, entry.isCorrection), { ...entry.rating, at: Date.now() });
      this.refusals.push({ reason, criterion });
      this.outbox.remove(id);
    }
    for (const id of reply.saved) this.outbox.remove(id);
    const unsent = this.unsent;
    const known = new Map([...reply.cards, ...this.cards].map((card) => [card.deal, card]));
    for (const { rating } of unsent) known.delete(rating.deal);
    this.cards = reply.held.map((deal) => known.get(deal)).filter(Boolean);
    this.setup = reply.setup ?? this.setup;
    this.code = reply.code ?? this.code;
    // An idle tab is dealt nothing, which says nothing about what is left.
    if (request.active) this.state = reply.state;
    if (request.count) this.#counted = Date.now();
    if (reply.progress) {
      this.progress = reply.progress;
      for (const entry of unsent) this.#advance(entry);
    }
  }

  async withdraw() {
    await this.post("withdraw", {});
    for (const store of [this.outbox, this.drafts, this.settings]) store.clear();
    this.#end("withdrawn");
  }

  #end(state) {
    if (this.#stopped) return;
    this.#stopped = true;
    Object.assign(this, { state, cards: [], progress: null });
    this.changed();
  }

  /** A last try as the tab goes away. The outbox stays as it is, since no answer will be heard. */
  flush() {
    if (this.#stopped || !this.unsent.length) return;
    this.post("sync", this.#request(false, false), { keepalive: true }).catch(() => {});
  }

  stop() {
    this.flush();
    this.#stopped = true;
    clearTimeout(this.#timer);
  }
}

/** Deals the same cards round and round, and neither sends nor stores anything. */
export class PreviewDesk {
  mode = "rate";
  refusals = [];
  unsent = [];
  outbox = new Store();
  drafts = new Store();
  settings = new Store();

  constructor({ cards, setup }) {
    Object.assign(this, { cards: [...cards], setup, state: cards.length ? "rating" : "done" });
  }

  rate(card, _, isCorrection) {
    if (!isCorrection) this.cards = [...this.cards.slice(1), card];
  }

  post = async () => ({ rows: [] });
  touch() {}
  sync() {}
  flush() {}
  stop() {}
}
