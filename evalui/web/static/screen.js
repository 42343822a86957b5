// The rating screen: decides what is showing, and what a key does to it.
import { Desk, PreviewDesk } from "./desk.js";
import { showHelp, showHistory } from "./dialogs.js";
import { afterPaint, fill, h, keepFocus, write } from "./dom.js";
import { Header } from "./header.js";
import { Item } from "./item.js";
import { listenForKeys } from "./keys.js";
import { drawStage, stageOf } from "./stages.js";
import { Trail } from "./trail.js";
import { language, loadWords, say } from "./words.js";

const mounted = new WeakMap();

/**
 * Shows the screen in `root`, in place of any that is there, and returns the function that takes it away.
 * `base` is the seat's address and `mode` is "rate" or "adjudicate". With `embedded` it is a guest in a Streamlit
 * page. With `preview`, which is {cards, setup}, it shows those cards and saves nothing.
 */
export function mount(root, options) {
  // Streamlit runs a component again whenever its theme changes.
  const key = JSON.stringify(options);
  const old = mounted.get(root);
  if (old?.key === key) return old.unmount;
  old?.unmount();
  const screen = new Screen(root, options);
  function unmount() {
    screen.unmount();
    if (mounted.get(root)?.unmount === unmount) mounted.delete(root);
  }
  mounted.set(root, { key, unmount });
  return unmount;
}

function loadStyles(root) {
  const href = new URL("screen.css", import.meta.url).href;
  const link = root.querySelector("link[data-evalui]") ?? h("link", { rel: "stylesheet", href, "data-evalui": "" });
  if (!link.parentNode) root.append(link);
  return link.sheet ?? new Promise((resolve) => (link.onload = link.onerror = resolve));
}

class Screen {
  item = null;
  exact = false;
  /** The request for an earlier item, while it is on its way. */
  fetching = null;
  /** What went wrong with the last thing that the person asked for. */
  trouble = "";
  /** Seconds spent on each item rated here. */
  paces = [];
  /** Every criterion seen, by name, to put old answers into words. */
  criteria = new Map();
  /** The next item, built ahead so that a submit only has to swap it in. */
  #prebuilt = null;
  #drawnStage = null;
  #drawnSetup = null;
  #clicked = null;
  #life = new AbortController();

  constructor(root, { base, mode = "rate", embedded = false, preview = null }) {
    Object.assign(this, { root, base, preview, embedded: embedded || Boolean(preview) });
    this.frame = h("div.evalui");
    this.frame.classList.toggle("embedded", this.embedded);
    this.frame.classList.toggle("preview", Boolean(preview));
    this.main = h(this.embedded ? "div.main" : "main.main");
    this.spoken = h("div.spoken", { role: "status" });
    this.start(mode);
    this.#open();
  }

  async #open() {
    const { signal } = this.#life;
    try {
      await Promise.all([loadWords(), this.embedded && loadStyles(this.root)]);
    } catch {
      if (!signal.aborted) setTimeout(() => this.#open(), 1000);
      return;
    }
    if (signal.aborted) return;
    this.root.append(this.frame);
    this.#listen(signal);
    this.ready = true;
    this.refresh();
  }

  #listen(signal) {
    const on = (target, type, listener) => target.addEventListener(type, listener, { signal, capture: true });
    listenForKeys(this.frame, (key) => this.act(key), { shy: Boolean(this.preview), signal });
    for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) on(window, type, () => this.desk.touch());
    on(window, "online", () => this.desk.sync());
    on(window, "pagehide", () => this.desk.flush());
    on(window, "beforeunload", (event) => {
      if (this.desk.outbox.unstored.size) event.preventDefault();
    });
    on(document, "visibilitychange", () => {
      this.item?.time(!document.hidden);
      if (document.hidden) return this.desk.flush(); // a phone may never wake this tab again
      this.desk.touch();
      this.desk.sync();
    });
    // The second click of a double click must not land on the item that the first one brought up.
    on(this.frame, "click", (event) => {
      const showing = this.item?.taught ? this.item.card.teach : this.item;
      if (event.detail > 1 && this.#clicked !== showing) event.stopPropagation();
      else this.#clicked = showing;
      if (!this.frame.matches(":focus-within")) this.item?.focus();
    });
    if (!this.embedded || this.preview) return;
    const fit = () => {
      const above = Math.max(this.frame.getBoundingClientRect().top, 0);
      this.frame.style.setProperty("--above", `${above}px`);
    };
    on(window, "resize", fit);
    fit();
    setTimeout(fit, 500); // Streamlit may still be drawing what stands above
  }

  start(mode) {
    this.desk?.stop();
    this.desk = this.preview ? new PreviewDesk(this.preview) : new Desk(this.base, mode, () => this.refresh());
    Object.assign(this, { trail: new Trail(this.desk), item: null, header: null, fetching: null, paces: [] });
    const hash = mode === "rate" ? "" : `#${mode}`;
    if (!this.embedded) history.replaceState(null, "", location.pathname + location.search + hash);
    this.refresh();
  }

  unmount() {
    this.#life.abort();
    this.ready = false;
    this.desk.stop();
    this.frame.remove();
  }

  async setLanguage(code) {
    await loadWords(code).catch(() => (this.trouble = say("unreachable")));
    this.header = null;
    if (this.item && !this.item.taught) this.#show(new Item(this.item.card, this, this.item.earlier));
    this.#drawnStage = null;
    this.refresh();
  }

  get autoAdvance() {
    return this.desk.settings.get("auto_advance") ?? this.desk.setup?.auto_advance ?? false;
  }

  guidelines() {
    const { setup, settings } = this.desk;
    if (!setup?.guidelines) return null;
    const remember = (event) => {
      settings.set("guidelines_closed", event.currentTarget.parentNode.open);
      this.#prebuilt = null;
    };
    const summary = h("summary", { onclick: remember, onmousedown: keepFocus }, say("guidelines"));
    const open = settings.get("guidelines_closed") ? null : "";
    return h("details.guidelines", { open }, summary, h("div.prose", { html: setup.guidelines }));
  }

  announce(text) {
    write(this.spoken, text);
  }

  /** Brings the screen up to date. An item that is showing stays, unless nobody can be looking at it. */
  refresh() {
    if (!this.ready) return;
    const { desk, item } = this;
    if (!this.header || this.#drawnSetup !== desk.setup) this.#drawFrame();
    const abandoned = item && document.hidden && !item.touched && !item.isCorrection && !desk.cards.includes(item.card);
    if (abandoned || ["revoked", "withdrawn"].includes(desk.state)) this.item = null;
    if (!this.item) {
      const card = desk.state === "rating" && !this.fetching && desk.cards[0];
      if (card) this.#show(this.#prebuilt?.card === card ? this.#prebuilt : new Item(card, this));
      else this.#showStage();
    }
    this.header.update();
    afterPaint(() => this.#prebuild());
  }

  #drawFrame() {
    const old = this.header?.element ?? this.frame.querySelector(".top");
    this.header = new Header(this);
    this.#drawnSetup = this.desk.setup;
    this.#prebuilt = null;
    if (old) old.replaceWith(this.header.element);
    else this.frame.append(h("div.frame", {}, this.header.element, this.main), this.spoken);
    this.frame.lang = language;
    this.frame.dir = say("direction");
    if (this.embedded) return;
    document.documentElement.lang = language;
    document.title = this.desk.setup?.title || "evalui";
  }

  #prebuild() {
    const card = this.desk.cards.find((card) => card.deal !== this.item?.card.deal);
    if (card && this.#prebuilt?.card !== card) this.#prebuilt = new Item(card, this);
  }

  /** Returns whether the focus may follow: it is never taken from a dialog, or from the host page's own boxes. */
  #place(element) {
    const inside = this.frame.matches(":focus-within");
    const free = !this.preview && !document.activeElement?.matches("input, textarea, iframe");
    if (!this.embedded) scrollTo(0, 0);
    else if (inside && this.frame.getBoundingClientRect().top < 0) this.frame.scrollIntoView();
    fill(this.main, element);
    return (inside || free) && !this.frame.querySelector("dialog[open]");
  }

  #show(item) {
    this.item = item;
    this.#drawnStage = null;
    if (item === this.#prebuilt) this.#prebuilt = null;
    for (const criterion of item.card.criteria) this.criteria.set(criterion.name, criterion);
    item.reading.showExact(this.exact);
    this.announce("");
    const mayFocus = this.#place(item.element);
    item.reading.showLastTurn();
    item.time(!document.hidden);
    if (!mayFocus) return;
    // Moving the focus costs a layout and a restyle, so it waits for the paint unless the next key depends on it.
    if (item.mustWrite || this.preview) item.focusQuestion();
    else afterPaint(() => this.frame.matches(":focus-within") || this.item?.focus());
  }

  #showStage() {
    const stage = stageOf(this);
    if (JSON.stringify(stage) === this.#drawnStage) return;
    this.#drawnStage = JSON.stringify(stage);
    const element = drawStage(this, stage);
    if (this.#place(element)) element.focus({ preventScroll: true });
    if (stage.name !== "loading") this.announce(element.firstChild.textContent);
  }

  #next() {
    this.item = null;
    this.refresh();
  }

  #finish({ skip }) {
    const { item, desk } = this;
    if (item.taught) return this.#next();
    if (!skip && !item.isComplete()) return;
    const rating = skip ? { ...item.rating, answers: {}, skip } : item.rating;
    desk.rate(item.card, rating, item.isCorrection);
    desk.drafts.remove(item.draftKey);
    if (!item.card.teach) this.trail.add(item.card, rating);
    if (!skip && !item.isCorrection) this.paces.push(rating.seconds);
    if (skip || !item.card.teach) return this.#next();
    item.teach();
    this.header.update();
  }

  #back() {
    const deal = this.item?.isCorrection ? this.item.card.deal : undefined;
    const held = this.trail.heldBefore(deal);
    if (!held) return this.revisit(this.trail.fetchBefore(deal));
    this.#show(new Item(held.card, this, held.rating));
    this.announce(say("correcting"));
  }

  /** Nothing shows while an old item is on its way, so that no key meant for it lands on another. */
  async revisit(request) {
    const showing = this.item;
    showing?.time(false);
    this.fetching = request;
    this.#next();
    const found = await request.catch(() => {
      this.trouble = say("unreachable");
    });
    if (this.fetching !== request) return;
    this.fetching = null;
    if (found) {
      this.trouble = "";
      this.#show(new Item(found.card, this, found.rating));
    } else if (showing) this.#show(showing);
    this.announce(say(found ? "correcting" : "nothing_earlier"));
    this.refresh();
  }

  #toggleExact() {
    this.exact = !this.exact;
    this.item?.reading.showExact(this.exact);
    this.header.update();
  }

  #toggleAutoAdvance() {
    this.desk.settings.set("auto_advance", !this.autoAdvance);
    this.announce(say(this.autoAdvance ? "auto_on" : "auto_off"));
    this.header.update();
  }

  #cancelCorrection() {
    this.desk.drafts.remove(this.item.draftKey);
    this.#next();
  }

  /** Whether there is a rater here, and not someone at the door or one who has gone. */
  get seated() {
    return Boolean(this.desk.setup) && !["join", "full", "revoked", "withdrawn"].includes(this.desk.state);
  }

  /** Does what a key, or the button that bears it, stands for. Returns false for a key that means nothing now. */
  act(key) {
    if (key === "?") showHelp(this);
    else if (key === "t") this.#toggleExact();
    else if (key === "a") this.#toggleAutoAdvance();
    else if (!this.seated || this.fetching) return false;
    else if (key === "h") showHistory(this);
    else if (key === "u") this.#back();
    else if (!this.item) return false;
    else if (key === "s" && this.item.isCorrection) this.#cancelCorrection();
    else if (key === "s") this.#finish({ skip: true });
    else if (key === "Enter") this.#finish({ skip: false });
    else return this.item.act(key);
  }
}
