// What stands in the item's place when there is none: joining, waiting, done.
import { withdrawButton } from "./dialogs.js";
import { button, h, write } from "./dom.js";
import { say } from "./words.js";

/** The stage's entry in the catalogues. */
function nameOf({ desk, fetching }) {
  const { state, progress, failures, setup } = desk;
  // Nobody is told that they have finished while a rating of theirs is still on its way.
  const between = fetching || state === "loading" || state === "rating" || (state === "done" && desk.unsent.length);
  if (between) return failures ? "no_connection" : "loading";
  if (state === "closed" && !setup.panel) return "review_closed";
  if (state !== "done") return state;
  if (setup.panel) return "thanks";
  if (desk.mode === "adjudicate") return "settled";
  if (progress?.disputed) return "disputes";
  return progress?.done ? "done" : "nothing";
}

/** All that a stage shows. It is drawn again only when this changes, so a form that is half filled in stays. */
export function stageOf(screen) {
  const name = nameOf(screen);
  if (["loading", "no_connection", "join", "withdrawn"].includes(name)) return { name };
  const { code, unsent, progress } = screen.desk;
  return { name, code, unsent: unsent.length, elsewhere: progress?.elsewhere, done: progress?.done };
}

export function drawStage(screen, { name, code, unsent, elsewhere, done }) {
  if (name === "join") return joinForm(screen);
  const title = name === "waiting" && elsewhere ? say("waiting_count", { n: elsewhere }) : say(name);
  const canGoBack = done > 0 && ["done", "disputes", "settled", "waiting", "thanks"].includes(name);
  return h(
    `div.stage.${name}`,
    { tabindex: -1, "data-stage": name },
    h("h2", {}, title),
    h("p", {}, say(`${name}_detail`)),
    name === "revoked" && unsent && h("p", {}, say("kept_unsent", { n: unsent })),
    code && [h("p", {}, say("completion_code")), h("p.code", {}, code)],
    h(
      "div.row",
      {},
      name === "disputes" && button(say("open_disputes"), () => screen.start("adjudicate"), { kind: "primary" }),
      canGoBack && button(say("back_to_last"), () => screen.act("u"), { key: "U" }),
      ["thanks", "closed", "paused"].includes(name) && withdrawButton(screen),
    ),
  );
}

function joinForm({ desk }) {
  const { welcome, intake, items } = desk.setup.panel;
  const answers = (desk.intake ??= new Map()); // outlives a change of language
  const problem = h("p.problem", { role: "alert" });
  const ask = ({ question, options }, index) => {
    const choice = (option) => {
      const checked = answers.get(question) === option ? "" : null;
      const onchange = () => answers.set(question, option);
      const radio = h("input", { type: "radio", name: `intake-${index}`, checked, onchange });
      return h("label.tick", { dir: "auto" }, radio, option);
    };
    const legend = h("legend", { dir: "auto" }, question, h("small", {}, ` ${say("optional")}`));
    return h("fieldset", {}, legend, options.map(choice));
  };

  async function join() {
    start.disabled = true;
    try {
      await desk.post("join", { intake: Object.fromEntries(answers) });
      desk.state = "loading";
    } catch (error) {
      if (error.status === 429) {
        write(problem, say("crowded"));
        return setTimeout(() => start.isConnected && join(), 1000 + Math.random() * 2000);
      }
      start.disabled = false;
      if (!error.state) return write(problem, say(error.status < 500 ? "join_failed" : "unreachable"));
      write(problem, say(error.state));
    }
    desk.changed();
    desk.sync();
  }

  const start = button(say("agree"), join, { kind: "primary" });
  return h(
    "div.stage.join",
    { tabindex: -1, "data-stage": "join" },
    h("h2", {}, say("welcome")),
    h("div.prose", { html: welcome ?? "" }),
    h("p", {}, items && `${say("welcome_items", { n: items })} `, say("welcome_privacy")),
    intake.map(ask),
    problem,
    start,
  );
}
