// One criterion on the screen: a class for each way of answering.
import { button, fill, h, hint } from "./dom.js";
import { selectedIn, spanOf } from "./exact.js";
import { say } from "./words.js";

export const NOT_APPLICABLE = "not_applicable";
const KEYS = "1234567890";
const LONGEST_REWRITE = 200_000;
const MOST_SPANS = 500;

export const answerTo = (criterion, answers) =>
  Object.hasOwn(answers ?? {}, criterion.name) ? answers[criterion.name] : null;

function labelOf(criterion, option) {
  return ["pass_fail", "pairwise"].includes(criterion.type) ? say(`option_${option.value}`) : option.label;
}

/** An answer in words. */
export function describe(criterion, value, output = "") {
  if (value === null) return "—";
  if (value === NOT_APPLICABLE) return say("not_applicable");
  if (Array.isArray(value)) {
    const quote = (span) => span.text ?? [...output].slice(span.start, span.end).join("");
    return value.map((part) => (part.label ? `${part.label}: “${quote(part)}”` : part)).join(", ") || say("none");
  }
  const option = criterion.options.find((option) => option.value === value);
  const label = option ? labelOf(criterion, option) : String(value);
  return criterion.type === "scale" && label !== String(value) ? `${value} ${label}`.trim() : label;
}

class Question {
  value = null;
  /** The answer of someone who touched nothing, where one is required. */
  untouched = null;

  constructor(criterion, item) {
    Object.assign(this, { criterion, item });
    this.buttons = criterion.options.map((option, index) => {
      const key = KEYS[index];
      const label = labelOf(criterion, option);
      const made = button(label, () => item.choose(this, index), { key, kind: "option", "data-value": option.value });
      if (criterion.type === "scale") {
        made.querySelector("kbd")?.remove();
        made.prepend(h("b.level", {}, String(option.value)));
      }
      return made;
    });
    if (criterion.allow_na) {
      this.na = button(say("not_applicable"), () => item.choose(this, NOT_APPLICABLE), { key: "N", kind: "option.na" });
    }
    this.options = h("div.options", {}, this.buttons, this.na);
    this.element = h(
      `div.question.${criterion.type}`,
      { role: "group", "aria-label": criterion.question },
      h("h2", { dir: "auto" }, criterion.question, criterion.optional && h("small", {}, ` ${say("optional")}`)),
      this.options,
    );
    if (this.buttons.length > KEYS.length && criterion.widget !== "spans") {
      this.addBox("input", say("find_option"), () => this.filter());
      this.options.classList.add("long");
    }
  }

  addBox(tag, label, oninput) {
    this.box = h(tag, { "aria-label": label, placeholder: label, dir: "auto", autocomplete: "off", oninput });
    this.options.before(h("div.box", {}, this.box, hint("E")));
  }

  filter() {
    const wanted = this.box.value.trim().toLowerCase();
    for (const made of this.buttons) {
      const words = `${made.querySelector("b")?.textContent ?? ""} ${made.lastChild.textContent}`;
      made.hidden = !words.toLowerCase().includes(wanted);
    }
  }

  /** Enter in the box: the option that it names, or else the first that it matches. */
  found() {
    const wanted = this.box.value.trim().toLowerCase();
    const named = this.buttons.findIndex((made) => made.lastChild.textContent.toLowerCase() === wanted);
    const index = named >= 0 ? named : this.buttons.findIndex((made) => !made.hidden);
    this.box.value = "";
    this.filter();
    return wanted ? index : -1;
  }

  get answer() {
    return this.value ?? (this.criterion.optional ? null : this.untouched);
  }

  get list() {
    return Array.isArray(this.value) ? this.value : [];
  }

  set(value) {
    this.value = value;
    this.na?.setAttribute("aria-pressed", value === NOT_APPLICABLE);
    this.draw();
  }

  toggleNotApplicable() {
    this.set(this.value === NOT_APPLICABLE ? null : NOT_APPLICABLE);
    return this.value !== null;
  }

  draw() {
    this.criterion.options.forEach(({ value }, index) => {
      this.buttons[index].setAttribute("aria-pressed", this.value === value || this.list.includes(value));
    });
  }
}

// `choose` returns true when the question needs nothing more.

class One extends Question {
  choose({ value }) {
    this.set(this.criterion.optional && this.value === value ? null : value);
    return this.value !== null;
  }
}

class Many extends Question {
  untouched = [];

  constructor(criterion, item) {
    super(criterion, item);
    this.element.firstChild.append(h("small", {}, ` ${say("any_number")}`));
  }

  choose({ value }) {
    this.set(this.list.includes(value) ? this.list.filter((tag) => tag !== value) : [...this.list, value]);
  }
}

class Text extends Question {
  constructor(criterion, item) {
    super(criterion, item);
    const { outputs, expected } = item.card;
    this.start = (outputs[0] ?? expected[0])?.text ?? "";
    this.addBox("textarea", criterion.question, () => {
      this.set(this.box.value);
      item.changed();
    });
    Object.assign(this.box, { maxLength: LONGEST_REWRITE, placeholder: "", rows: 6 });
    this.untouched = this.start;
  }

  get answer() {
    return super.answer?.trim() ? super.answer : null;
  }

  draw() {
    const text = this.value === NOT_APPLICABLE ? this.start : (this.value ?? this.start);
    if (this.box.value !== text) this.box.value = text;
  }
}

class Spans extends Question {
  untouched = [];

  constructor(criterion, item) {
    super(criterion, item);
    this.text = item.card.outputs[0]?.text ?? "";
    this.addBox("input", say("find_words"));
    this.marked = h("ul.marked");
    this.element.firstChild.after(h("p.aside", {}, say("how_to_mark")));
    this.element.append(this.marked);
    // A tap on a phone clears the selection before the click arrives.
    this.options.onpointerdown = () => (this.tapped = this.selected());
  }

  selected() {
    return this.item.reading.output ? selectedIn(this.item.reading.output) : null;
  }

  /** The first place, not marked yet, where the typed words stand. */
  typed() {
    const words = this.box.value.trim();
    if (!words) return null;
    for (let at = this.text.indexOf(words); at >= 0; at = this.text.indexOf(words, at + 1)) {
      const span = spanOf(this.text, at, at + words.length);
      if (!this.list.some(({ start, end }) => start === span.start && end === span.end)) return span;
    }
    return null;
  }

  found() {
    return this.buttons.length === 1 ? 0 : -1;
  }

  choose({ value: label }) {
    const span = this.selected() ?? this.tapped ?? this.typed();
    this.tapped = null;
    if (!span) return this.item.complain(say("select_first"));
    if (this.list.length >= MOST_SPANS) return this.item.complain(say("too_many_spans", { n: MOST_SPANS }));
    const others = this.list.filter((old) => old.start !== span.start || old.end !== span.end || old.label !== label);
    this.box.value = "";
    getSelection().removeAllRanges();
    this.set([...others, { ...span, label }].sort((a, b) => a.start - b.start));
  }

  draw() {
    const row = (span) => {
      const words = describe(this.criterion, [span], this.text);
      const remove = () => {
        this.set(this.list.filter((other) => other !== span));
        this.item.changed();
        this.item.focus();
      };
      const named = { kind: "quiet", "aria-label": say("remove", { what: words }) };
      return h("li", {}, h("span", { dir: "auto" }, words), button("×", remove, named));
    };
    fill(this.marked, this.list.map(row));
    this.item.reading.mark(this.criterion.name, this.list);
  }
}

const WIDGETS = { one: One, many: Many, text: Text, spans: Spans };

export const questionFor = (criterion, item) => new WIDGETS[criterion.widget](criterion, item);
export const optionOfKey = (key) => (key.length === 1 ? KEYS.indexOf(key) : -1);
