// Help, one's own ratings, and the question before withdrawing.
import { button, h, write } from "./dom.js";
import { answerTo, describe } from "./questions.js";
import { say } from "./words.js";

const HISTORY_PAGE = 50; // as the server sends it
const KEYS = {
  key_answer: ["1–9", "0"],
  key_submit: ["Enter"],
  key_submit_box: ["Ctrl+Enter"],
  key_comment: ["C", "Esc"],
  key_move: ["↑", "↓"],
  key_na: ["N"],
  key_edit: ["E"],
  key_scroll: ["Space", "PgUp"],
  key_back: ["U"],
  key_skip: ["S"],
  key_flag: ["F"],
  key_exact: ["T"],
  key_history: ["H"],
  key_auto: ["A"],
  key_help: ["?"],
};

function open(screen, title, ...content) {
  screen.frame.querySelector("dialog")?.close();
  const close = () => dialog.close();
  const onclose = () => {
    dialog.remove();
    screen.item?.focus();
  };
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose, onclick: (event) => event.target === dialog && close() },
    h("div.title", {}, h("h2", {}, title), button(say("close"), close, { key: "Esc", kind: "quiet" })),
    h("div.content", { tabindex: 0, autofocus: "" }, content),
  );
  screen.frame.append(dialog);
  dialog.showModal();
  return dialog;
}

export function showHelp(screen) {
  const { setup, progress } = screen.desk;
  const toggle = (label, checked, key) => {
    const box = h("input", { type: "checkbox", checked: checked ? "" : null, onchange: () => screen.act(key) });
    return h("label.tick", {}, box, say(label));
  };
  const row = ([meaning, keys]) => {
    const caps = keys.map((key) => h("kbd", {}, key));
    return [h("dt", {}, caps), h("dd", {}, say(meaning))];
  };
  open(
    screen,
    say("help"),
    setup?.guidelines && [h("h3", {}, say("guidelines")), h("div.prose", { html: setup.guidelines })],
    h("h3", {}, say("settings")),
    toggle("auto_advance", screen.autoAdvance, "a"),
    toggle("exact", screen.exact, "t"),
    h("div.row", {}, progress && button(say("history"), () => showHistory(screen)), withdrawButton(screen)),
    h("div.keys", {}, h("h3", {}, say("keys")), h("dl", {}, Object.entries(KEYS).map(row))),
  );
}

export function showHistory(screen) {
  const list = h("ul.history");
  const status = h("p.aside", { role: "status" });
  let before = null;
  const more = button(say("older"), load, { hidden: "" });
  const dialog = open(screen, say("history"), list, status, more);

  function line({ deal, excerpt, answers, comment, flag, skip }) {
    const criteria = Object.keys(answers ?? {}).map((name) => screen.criteria.get(name) ?? { name, options: [] });
    const answered = criteria.filter((criterion) => answerTo(criterion, answers) !== null);
    const given = answered.map((criterion) => describe(criterion, answerTo(criterion, answers)));
    const summary = [...(skip ? [say("skipped")] : given), flag && say("flagged"), comment].filter(Boolean);
    const choose = () => {
      dialog.close();
      screen.revisit(screen.trail.open(deal));
    };
    const parts = [
      h("span", { dir: "auto" }, excerpt || say("empty")),
      h("small", { dir: "auto" }, summary.join(" · ")),
    ];
    return h("li", {}, h("button", { type: "button", onclick: choose }, parts));
  }

  async function load() {
    more.hidden = true;
    write(status, say("loading"));
    try {
      const { rows } = await screen.trail.page(before);
      list.append(...rows.map(line));
      before = rows.at(-1)?.number;
      more.hidden = rows.length < HISTORY_PAGE;
      write(status, list.children.length ? "" : say("no_history"));
    } catch {
      more.hidden = before === null;
      write(status, say("unreachable"));
    }
  }
  load();
}

export function withdrawButton(screen) {
  const { setup, progress } = screen.desk;
  if (!setup?.panel || !progress) return null; // only someone who has joined has progress
  function ask() {
    const problem = h("p.problem", { role: "alert" });
    const withdraw = () =>
      screen.desk.withdraw().then(
        () => dialog.close(),
        () => write(problem, say("unreachable")),
      );
    const cancel = button(say("cancel"), () => dialog.close());
    const choices = h("div.row", {}, cancel, button(say("withdraw_yes"), withdraw, { kind: "plain.danger" }));
    const dialog = open(screen, say("withdraw"), h("p", {}, say("withdraw_detail")), problem, choices);
  }
  return button(say("withdraw"), ask);
}
