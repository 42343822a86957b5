// The bar above the item: where the person is, whether their work is safe, and the way to everything else.
import { button, fill, h, write } from "./dom.js";
import { language, languages, say } from "./words.js";

// The time left is the median of the last PACE_OVER items, once there are PACE_FROM.
const PACE_OVER = 20;
const PACE_FROM = 5;

export class Header {
  constructor(screen) {
    this.screen = screen;
    const { setup, mode } = screen.desk;
    const tool = (label, key, kind = "quiet") => button(say(label), () => screen.act(key.toLowerCase()), { key, kind });
    this.counts = h("span.counts");
    this.filled = h("div");
    this.mark = h("span.mark");
    this.warning = h("div.warning", { role: "alert" });
    this.exact = tool("exact", "T", "quiet.wide");
    this.auto = tool("auto", "A", "quiet.wide");
    const other = mode === "rate" ? "adjudicate" : "rate";
    this.modeButton = setup?.lead && button(say(`mode_${other}`), () => screen.start(other), { kind: "quiet" });
    this.history = tool("history", "H", "quiet.wide");
    const who = h("small", {}, mode === "rate" ? setup?.rater : say("adjudicating"));
    const title = h("h1", { dir: "auto" }, setup?.title || "evalui", who);
    const tools = [this.modeButton, this.auto, this.exact, this.history, tool("help", "?"), languageSwitch(screen)];
    const notes = [setup?.panel?.rehearsal && say("rehearsal"), setup?.note].filter(Boolean);
    this.element = h(
      screen.embedded ? "div.top" : "header.top",
      {},
      h("div.bar", {}, title, this.counts, this.mark, h("div.tools", {}, tools)),
      h("div.meter", {}, this.filled),
      notes.map((note) => h("p.note", { dir: "auto" }, note)),
      this.warning,
    );
  }

  update() {
    const { desk, exact, autoAdvance, seated } = this.screen;
    const { progress, state } = desk;
    this.#showStatus();
    for (const tool of [this.auto, this.exact, this.history]) tool.hidden = !seated;
    this.exact.setAttribute("aria-pressed", exact);
    this.auto.setAttribute("aria-pressed", autoAdvance);
    write(this.counts, progress && state !== "join" ? this.#counts(progress) : "");
    const share = progress && !progress.more ? progress.done / (progress.done + progress.left || 1) : 0;
    this.filled.style.transform = `scaleX(${share})`;
    if (this.modeButton && desk.mode === "rate") {
      write(this.modeButton.lastChild, say("mode_adjudicate") + (progress?.disputed ? ` · ${progress.disputed}` : ""));
    }
    this.#warn(this.#mostUrgent());
  }

  #showStatus() {
    const { desk, preview, seated } = this.screen;
    const unsent = desk.unsent.length;
    let status = unsent ? "saving" : "saved";
    if (desk.failures) status = "offline";
    if (preview) status = "preview";
    this.mark.hidden = desk.setup ? !seated : !desk.failures;
    this.mark.dataset.status = status;
    write(this.mark, say(status === "offline" && unsent ? "offline_unsent" : status, { n: unsent }));
  }

  #mostUrgent() {
    const { desk, item, trouble, criteria } = this.screen;
    if (desk.refusals.length) {
      const { reason, criterion } = desk.refusals.at(-1);
      const why = say(`refused_${reason}`, { criterion: criteria.get(criterion)?.question ?? criterion });
      return say("refused", { n: desk.refusals.length, reason: why });
    }
    if (trouble) return trouble;
    if (desk.failures && desk.outbox.unstored.size) return say("keep_open");
    if (item && ["paused", "closed"].includes(desk.state)) return say(desk.setup.panel ? desk.state : "review_closed");
    return "";
  }

  #warn(text) {
    if (text === this.warned) return;
    this.warned = text;
    const dismiss = () => {
      this.screen.desk.refusals.length = 0;
      this.screen.trouble = "";
      fill(this.warning);
    };
    fill(this.warning, text && [h("span", {}, text), button(say("close"), dismiss, { kind: "quiet" })]);
  }

  #counts({ done, left, more }) {
    const parts = [say("count_done", { n: done }), say(more ? "count_left_more" : "count_left", { n: left })];
    const recent = this.screen.paces.slice(-PACE_OVER).sort((a, b) => a - b);
    if (recent.length >= PACE_FROM && left && !more) {
      const median = recent[Math.floor(recent.length / 2)];
      const minutes = Math.ceil((median * left) / 60);
      if (minutes < 100) parts.push(say("minutes_left", { n: minutes }));
      else parts.push(say("hours_left", { n: Math.round(minutes / 60) }));
    }
    return parts.join(" · ");
  }
}

function languageSwitch(screen) {
  const option = ([code, name]) =>
    h("option", { value: code, lang: code, selected: code === language ? "" : null }, name);
  const onchange = (event) => screen.setLanguage(event.target.value);
  return h("select", { "aria-label": say("language"), onchange }, Object.entries(languages).map(option));
}
