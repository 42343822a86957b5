// What is being rated: input, outputs and expected answer, and for a lead the votes on them.
import { button, fill, h } from "./dom.js";
import { exactText } from "./exact.js";
import { answerTo, describe } from "./questions.js";
import { say } from "./words.js";

const pane = (kind, name, ...parts) => h(`section.pane.${kind}`, { tabindex: 0, "aria-label": name }, parts);

export class Reading {
  #bodies = new Map();
  #spans = new Map();
  #exact;

  /** `adopt(answers)` is called when a lead starts from a rater's answers. */
  constructor(card, adopt) {
    this.card = card;
    const names = card.outputs.length > 1 ? ["option_first", "option_second"] : ["output"];
    const outputs = card.outputs.map((block, index) => {
      const made = this.#pane("output", say(names[index]), [block]);
      this.#bodies.get(block).dataset.output = index;
      return made;
    });
    this.element = h(
      "div.reading",
      { translate: "no" }, // a browser's translation is not what the model wrote
      this.#pane("input", say("input"), card.input),
      outputs.length && h("div.outputs", {}, outputs),
      this.#pane("expected", say("expected"), card.expected),
      card.votes && votesTable(card, adopt),
    );
    this.output = this.#bodies.get(card.outputs[0]);
    this.main = outputs[0] ?? this.element.firstChild ?? this.element;
  }

  #pane(kind, name, blocks) {
    const parts = blocks.map((block) => {
      this.#bodies.set(block, h("div.prose", { "data-empty": block.text.trim() ? null : say("empty") }));
      return [h("h2", {}, block.label || name), this.#bodies.get(block)];
    });
    return parts.length ? pane(kind, name, parts) : null;
  }

  /** With the focus on the output, Space and Page Down scroll it and a screen reader starts there. */
  focus() {
    this.main.classList.add("resting");
    this.main.onblur = () => this.main.classList.remove("resting");
    this.main.focus({ preventScroll: true });
  }

  /** A long conversation opens at its last turn, which the output answers. */
  showLastTurn() {
    const turn = this.element.querySelector(".input .turn:last-child");
    const input = turn?.closest(".pane");
    if (turn) input.scrollTop += turn.getBoundingClientRect().top - input.getBoundingClientRect().top - 12;
  }

  showExact(exact) {
    if (exact === this.#exact) return;
    this.#exact = exact;
    for (const block of this.#bodies.keys()) this.#draw(block);
  }

  /** An output that can be marked is always shown exactly, since spans are offsets into its raw text. */
  mark(criterion, spans) {
    this.#spans.set(criterion, spans);
    if (this.output) this.#draw(this.card.outputs[0]);
  }

  #draw(block) {
    const body = this.#bodies.get(block);
    if (body === this.output && this.#spans.size) fill(body, exactText(block.text, [...this.#spans.values()].flat()));
    else if (this.#exact) fill(body, exactText(block.text));
    else {
      body.innerHTML = block.html;
      for (const label of body.querySelectorAll("[data-say]")) {
        label.textContent = say(label.dataset.say) ?? label.textContent;
      }
    }
  }
}

function votesTable({ criteria, outputs, votes, judge }, adopt) {
  const hasJudge = Object.keys(judge).length > 0;
  const answered = (answers) => Object.keys(answers).length > 0; // not so for someone who flagged and skipped
  const cell = (...parts) => h("td", { dir: "auto" }, parts);
  const row = (title, cells) => h("tr", {}, h("th", { scope: "row" }, title), cells);
  const head = (...parts) => h("th", { scope: "col" }, parts);
  const rows = criteria.map((criterion) => {
    const words = (value) => describe(criterion, value, outputs[0]?.text);
    const given = votes.map((vote) => words(answerTo(criterion, vote.answers)));
    const verdict = answerTo(criterion, judge);
    const judged = hasJudge && cell(words(verdict?.value ?? null), verdict?.reason && h("p.aside", {}, verdict.reason));
    const made = row(criterion.question, [given.map((text) => cell(text)), judged]);
    const cast = given.filter((_, place) => Object.hasOwn(votes[place].answers, criterion.name));
    made.classList.toggle("split", new Set(cast).size > 1);
    return made;
  });
  const raters = votes.map(({ rater, flag, answers }) => {
    const take = { kind: "quiet", "aria-label": say("adopt_from", { rater }) };
    return head(
      h("span", {}, rater),
      flag && h("span.flagged", {}, say("flagged")),
      answered(answers) && button(say("adopt"), () => adopt(answers), take),
    );
  });
  const comments = votes.some((vote) => vote.comment) && [votes.map((vote) => cell(vote.comment)), hasJudge && cell()];
  const top = h("tr", {}, head(say("votes")), raters, hasJudge && head(say("judge")));
  return pane("votes", say("votes"), h("table", {}, top, rows, comments && row(say("comment"), comments)));
}
