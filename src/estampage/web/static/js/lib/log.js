// Making decisions, and taking them back.

import { get, send } from "./api.js";
import { button, fill, h, quiet } from "./dom.js";
import { follow } from "./jobs.js";
import { ask, say } from "./notices.js";
import { language, t, told } from "./words.js";

/** This tab's own steps. Undo never touches what another tab or the command line did. */
const steps = [];

export const undoButton = button(t("Undo"), () => undo(steps.at(-1)), {
  key: "Control+Z",
  class: "plain",
  disabled: true,
});

/** Tell the open view that the collection is not as it shows it. */
export const announceChange = (detail) => dispatchEvent(new CustomEvent("changed", { detail }));

/** Send a decision, which the server may make as a job. If it is undone, the view is told `about`. */
export async function decide(method, path, body, about) {
  const answer = await send(method, path, body);
  const step = { ...(answer.state ? await follow(answer) : answer), about };
  if (step.action) {
    steps.push(step);
    undoButton.disabled = false;
    say(told(step.summary), { action: button(t("Undo"), () => undo(step), { class: "plain" }) });
  }
  return step;
}

export async function undo({ action, about }) {
  const place = steps.findIndex((step) => step.action === action);
  if (place >= 0) steps.splice(place, 1);
  undoButton.disabled = !steps.length;
  const { summary } = await send("DELETE", `history/${action}`);
  say(t("Undone: {summary}", { summary: told(summary) }));
  announceChange(about);
}

export async function showHistory() {
  const list = h("ol", { class: "history" });
  const entry = ({ id, at, author, note, summary, undone }) => {
    const when = new Date(at).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
    const words = h(
      "div",
      h(undone ? "s" : "span", told(summary)),
      quiet([when, author, note].filter(Boolean).join(" · ")),
    );
    return h("li", words, !undone && button(t("Undo"), () => undo({ action: id }).then(load)));
  };
  const load = async () => {
    const actions = await get("history");
    fill(list, actions.length ? actions.map(entry) : h("li", quiet(t("Nothing has been decided yet."))));
  };
  await load();
  ask(t("History"), list);
}
