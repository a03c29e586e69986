// Making decisions, and taking them back.

import { get, send } from "./api.js";
import { passOver, redraw } from "./changes.js";
import { button, fill, h, quiet } from "./dom.js";
import { followOwn } from "./jobs.js";
import { ask, say } from "./notices.js";
import { Pages, drawnIn } from "./paging.js";
import { inTurn, save } from "./saving.js";
import { inTab } from "./state.js";
import { creditOf, t } from "./words.js";

const KEPT = 200;

/**
 * This tab's own decisions, each with its `steps`, kept through a reload.
 * Undo never touches what another tab or the command line did.
 */
const { done, undone } = inTab.get("decisions") ?? { done: [], undone: [] };

const isOwn = (id) => [...done, ...undone].some(({ steps }) => steps?.some((step) => step.id === id));

export const undoButton = button(t("Undo"), () => undo(done.at(-1)), { key: "Control+Z", class: "plain" });
export const redoButton = button(t("Redo"), () => redo(undone.at(-1)), {
  key: "Control+Shift+Z",
  class: "plain",
});

const ids = ({ steps }) => steps?.map(({ id }) => id);

/** Put a decision at the end of one of the two lists, or in neither. */
function file(decision, list) {
  for (const one of [done, undone]) {
    const place = one.findIndex(
      (other) => other === decision || (other.steps && String(ids(other)) === String(ids(decision))),
    );
    if (place >= 0) one.splice(place, 1);
  }
  list?.push(decision);
  remember();
}

function remember() {
  const taken = (list) => list.filter(({ steps }) => steps).map(({ steps, about }) => ({ steps, about }));
  inTab.set("decisions", { done: taken(done).slice(-KEPT), undone: taken(undone).slice(-KEPT) });
  undoButton.disabled = !done.length;
  redoButton.disabled = !undone.length;
}
remember();

addEventListener("stepped", ({ detail }) => {
  undone.length = 0;
  file({ steps: detail }, done);
});

/**
 * Make a decision, which the server may take as a job. For `shown`, see `save`.
 * The view is refreshed afterwards, unless the decision is taken and the view `isDrawn` with it already.
 * It can be undone at once, even while it waits its turn; the view is then told `about`.
 */
export async function decide(method, path, body, { shown, about, isDrawn = false } = {}) {
  const decision = { about };
  undone.length = 0;
  file(decision, done);
  try {
    const answer = await save(method, path, body, shown);
    if (answer.state) file(decision); // A job's steps are filed when it ends.
    Object.assign(decision, answer.state ? await followOwn(answer) : answer);
    isDrawn ? passOver(answer) : redraw();
  } catch (error) {
    redraw();
    throw error;
  } finally {
    decision.steps ? remember() : file(decision);
  }
  const replaced = decision.replaced.filter(({ id }) => !isOwn(id)).map(({ words }) => words);
  const notes = [...decision.notes, ...replaced.slice(0, 3)];
  if (replaced.length > 3) notes.push(t("It replaces {count} steps in all.", { count: replaced.length }));
  const action = decision.step && button(t("Undo"), () => undo(decision), { class: "plain" });
  say(decision.summary ?? t("Nothing was changed."), { action, notes });
  return decision;
}

async function reverse(decision, how, [from, to]) {
  file(decision, to);
  const ask = () => decision.steps && send("POST", `history/${how}`, { steps: decision.steps });
  const step = await inTurn(ask).catch((error) => {
    // It would only be refused again, and keep the person from their earlier steps.
    file(decision);
    throw error;
  });
  if (!step) return file(decision);
  const [words, label, back] =
    from === done
      ? [t("Undone: {summary}", step), t("Redo"), redo]
      : [t("Redone: {summary}", step), t("Undo"), undo];
  say(words, { action: button(label, () => back(decision), { class: "plain" }) });
  redraw(decision.about);
}

export const undo = (decision) => reverse(decision, "undo", [done, undone]);

export const redo = (decision) => reverse(decision, "redo", [undone, done]);

export async function showHistory() {
  const list = h("ol", { class: "history" });
  const change = (step) =>
    (step.undone ? redo : undo)({ steps: [{ id: step.id, uid: step.uid }] }).then(
      () => dialog.showFault() && steps.reload(),
      (error) => dialog.showFault(error.message),
    );
  const entry = (step) =>
    h(
      "li",
      h("small", String(step.id)),
      h(
        "div",
        h(step.undone ? "s" : "span", step.summary),
        step.values.map((value) => h("p", value)),
        quiet(creditOf(step)),
      ),
      !step.reverses &&
        button(step.undone ? t("Redo") : t("Undo"), () => change(step), { "data-focus": step.id }),
    );
  const draw = drawnIn(list, entry);
  let before;
  const read = async (start, count) => {
    const page = await get("history", { count, before: start && before });
    before = page.items.at(-1)?.id;
    return page;
  };
  const steps = new Pages(read, (items) =>
    items.length ? draw(items) : fill(list, h("li", quiet(t("Nothing has been decided yet.")))),
  );
  await steps.reload();
  const dialog = ask(t("History"), [list, steps.end], { wide: true });
}
