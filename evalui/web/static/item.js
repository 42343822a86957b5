// One card on the screen, and the answers being given to it.
import { draftKey } from "./desk.js";
import { button, h, hint, write } from "./dom.js";
import { NOT_APPLICABLE, answerTo, describe, optionOfKey, questionFor } from "./questions.js";
import { Reading } from "./reading.js";
import { say } from "./words.js";

const LONGEST_COMMENT = 10_000;
const ROOMY_OPTIONS = 13; // with more, a scale's levels share lines, so that the rubric still fits a laptop

export class Item {
  /** Whether the person has answered or typed anything. */
  touched = false;
  /** Whether the right answers are showing, on a qualification item. */
  taught = false;
  #since = null;

  /** `earlier` is the rating being corrected, if this is a correction. */
  constructor(card, screen, earlier) {
    Object.assign(this, { card, screen, earlier, isCorrection: earlier !== undefined });
    this.draftKey = draftKey(card.deal, this.isCorrection);
    this.reading = new Reading(card, (answers) => {
      this.#fillIn(answers);
      this.changed();
    });
    this.questions = card.criteria.map((criterion) => questionFor(criterion, this));
    this.#build();
    const draft = screen.desk.drafts.get(this.draftKey);
    const start = draft ?? earlier ?? {};
    this.#fillIn(start.answers);
    this.comment.value = start.comment ?? "";
    this.#setFlag(Boolean(start.flag));
    this.seconds = start.seconds ?? 0;
    this.#moveTo(this.questions[draft?.current] ?? this.questions[0]);
    this.reading.showExact(screen.exact);
  }

  #build() {
    const press = (key) => () => this.screen.act(key);
    const small = (label, key) => button(say(label), press(key.toLowerCase()), { key, kind: "quiet" });
    const named = { "aria-label": say("comment"), dir: "auto" };
    this.comment = h("textarea", { ...named, rows: 2, maxlength: LONGEST_COMMENT, oninput: () => this.changed() });
    this.problem = h("p.problem", { role: "alert" });
    this.flagButton = small("flag", "F");
    const submit = say(this.isCorrection ? "save" : "submit");
    this.submitButton = button(submit, press("Enter"), { key: "Enter", kind: "primary" });
    this.form = h(
      "div.form",
      {},
      this.isCorrection && h("p.callout", {}, say(this.earlier?.skip ? "correcting_skip" : "correcting")),
      this.questions.map((question) => question.element),
      h("div.box.comment", {}, this.comment, hint("C")),
      this.screen.guidelines(),
    );
    this.form.classList.toggle("dense", this.questions.flatMap((question) => question.buttons).length > ROOMY_OPTIONS);
    for (const question of this.questions) question.element.addEventListener("focusin", () => this.#moveTo(question));
    const others = [small("back", "U"), small(this.isCorrection ? "cancel" : "skip", "S"), this.flagButton];
    const actions = h("div.actions", {}, this.problem, others, this.submitButton);
    const rubric = h("section.rubric", { "aria-label": say("rubric") }, this.form, actions);
    this.element = h("div.item", { "data-deal": this.card.deal }, this.reading.element, rubric);
  }

  #fillIn(answers) {
    for (const question of this.questions) question.set(answerTo(question.criterion, answers));
  }

  #setFlag(flag) {
    this.flag = flag;
    this.flagButton.setAttribute("aria-pressed", flag);
    this.comment.placeholder = say(flag ? "flag_why" : "comment");
  }

  #moveTo(question, { reveal } = {}) {
    if (!question) return;
    this.current?.element.classList.remove("current");
    this.current = question;
    question.element.classList.add("current");
    if (reveal) question.element.scrollIntoView({ block: "nearest" });
  }

  /** Only the time that the item is in view counts. */
  time(running) {
    if (this.#since !== null) this.seconds += (performance.now() - this.#since) / 1000;
    this.#since = running ? performance.now() : null;
  }

  focus() {
    this.reading.focus();
  }

  /** An empty box that has to be written in takes the focus, or its first words would be taken for commands. */
  get mustWrite() {
    const { criterion, box } = this.current ?? {};
    return criterion?.widget === "text" && !criterion.optional && !box.value && matchMedia("(hover: hover)").matches;
  }

  focusQuestion() {
    if (this.mustWrite) this.current.box.focus();
    else this.focus();
  }

  get rating() {
    return this.#snapshot((question) => question.answer);
  }

  #snapshot(valueOf) {
    this.time(this.#since !== null);
    const answers = Object.fromEntries(this.questions.map((question) => [question.criterion.name, valueOf(question)]));
    const seconds = Math.round(this.seconds * 1000) / 1000;
    return { answers, comment: this.comment.value, flag: this.flag, skip: false, seconds };
  }

  changed() {
    this.touched = true;
    this.complain("");
    if (this.taught) return;
    const draft = { ...this.#snapshot((question) => question.value), current: this.questions.indexOf(this.current) };
    this.screen.desk.drafts.set(this.draftKey, { ...draft, at: Date.now() });
  }

  complain(text) {
    write(this.problem, text);
  }

  /** `index` is an option's place, or NOT_APPLICABLE. */
  choose(question, index, byKey) {
    if (this.taught || !question) return;
    const option = question.criterion.options[index];
    const before = question.value;
    let finished = false;
    if (option) finished = question.choose(option);
    else if (index === NOT_APPLICABLE && question.na) finished = question.toggleNotApplicable();
    if (!finished && question.value === before) return;
    const next = finished && this.questions[this.questions.indexOf(question) + 1];
    this.#moveTo(next || question, { reveal: byKey && next });
    this.changed();
    if (finished && !next && this.screen.autoAdvance) return this.screen.act("Enter");
    if (!byKey) return;
    this.focusQuestion();
    const answer = describe(question.criterion, question.value, question.text);
    this.screen.announce(next ? `${answer}. ${next.criterion.question}` : answer);
  }

  /** Points at the first thing that is missing, if any is. */
  isComplete() {
    const open = this.questions.find((question) => question.answer === null && !question.criterion.optional);
    const needsComment = ({ criterion, answer }) => criterion.needs_comment?.includes(answer);
    const unexplained = !this.comment.value.trim() && this.questions.find(needsComment);
    if (open) {
      this.complain(say("needs_answer", { question: open.criterion.question }));
      this.#moveTo(open, { reveal: true });
      if (open.criterion.widget === "text") open.box.focus();
      else this.focus();
    } else if (unexplained) {
      this.complain(say("needs_comment", { answer: describe(unexplained.criterion, unexplained.answer) }));
      this.comment.focus();
    }
    return !open && !unexplained;
  }

  /** Shows the right answers of a qualification item beside those that were given. */
  teach() {
    this.taught = true;
    const { answers, why } = this.card.teach;
    const lines = [];
    for (const { criterion, answer, element, text } of this.questions) {
      const right = answerTo(criterion, answers);
      if (right === null) continue;
      const inWords = (value) => describe(criterion, value, text);
      const inAnyOrder = (value) => (Array.isArray(value) ? value.map((part) => inWords([part])).sort() : value);
      const agrees = JSON.stringify(inAnyOrder(right)) === JSON.stringify(inAnyOrder(answer));
      const line = say(agrees ? "teach_right" : "teach_wrong", { answer: inWords(right) });
      element.append(h(`p.lesson.${agrees ? "right" : "wrong"}`, {}, line));
      lines.push(line);
    }
    for (const control of this.form.querySelectorAll("button, input, textarea")) control.disabled = true;
    this.flagButton.disabled = true;
    const reason = h("p.callout", { dir: "auto" }, why || say("teach_practice"));
    this.comment.parentNode.replaceWith(reason);
    write(this.submitButton.lastChild, say("continue"));
    this.focus();
    reason.scrollIntoView({ block: "nearest" });
    this.screen.announce([...lines, why].join(" "));
  }

  #step(by) {
    this.#moveTo(this.questions[this.questions.indexOf(this.current) + by], { reveal: true });
    this.focus();
    if (this.current) this.screen.announce(this.current.criterion.question);
  }

  #toggleFlag() {
    this.#setFlag(!this.flag);
    if (this.flag) this.comment.scrollIntoView({ block: "nearest" });
    this.changed();
    this.screen.announce(say(this.flag ? "flagged" : "unflagged"));
  }

  /** The keys that act within an item. Returns false for any other. */
  act(key) {
    const { current, questions } = this;
    if (optionOfKey(key) >= 0) this.choose(current, optionOfKey(key), true);
    else if (key === "n") this.choose(current, NOT_APPLICABLE, true);
    else if (key === "ArrowUp") this.#step(-1);
    else if (key === "ArrowDown") this.#step(1);
    else if (key === "c") this.comment.focus();
    else if (key === "e") [current, ...questions].find((question) => question?.box)?.box.focus();
    else if (key === "f" && !this.taught) this.#toggleFlag();
    else if (key === "Leave") this.focus();
    else if (key === "Found") {
      this.focus();
      this.choose(current, current.found(), true);
    } else return false;
  }
}
