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

const KEPT = 500;
const KEPT_CHARACTERS = 1e6;

/**
 * All that this tab did, in order, kept through a reload. Undo never touches what others did.
 * A decision has its `steps` in the history, or the `job` that is taking them, or else a light table's `move`.
 */
const { done, undone } = inTab.get("decisions") ?? { done: [], undone: [] };

/** A light table's moves, which it saves apart from the history. */
export const moves = {
  /** The table that the page shows. It takes its own moves back at once, and needs no words for that. */
  openTable: null,
  /** Undoes or redoes a move on any other table. */
  reverseSaved: null,
  all: () => [...done, ...undone].flatMap(({ move }) => move ?? []),
  last: () => done.at(-1)?.move,
  /** Make a move the last thing done, perhaps in place of the one before. */
  add(move, { isReplacing = false } = {}) {
    if (isReplacing) done.pop();
    begin({ move });
  },
};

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

function begin(decision) {
  undone.length = 0;
  file(decision, done);
}

function remember() {
  const kept = (list) => {
    let characters = 0;
    return list
      .slice(-KEPT)
      .filter(({ steps, job, move }) => steps || job || move)
      .map(({ steps, job, move, about }) => ({ steps, job, move, about }))
      .reverse()
      .filter((decision) => (characters += JSON.stringify(decision).length) < KEPT_CHARACTERS)
      .reverse();
  };
  inTab.set("decisions", { done: kept(done), undone: kept(undone) });
  undoButton.disabled = !done.length;
  redoButton.disabled = !undone.length;
}
remember();

addEventListener("pagehide", remember);
addEventListener("stepped", ({ detail: { id, steps } }) => {
  const decision = [...done, ...undone].find(({ job }) => job === id);
  if (!decision) return steps.length && begin({ steps });
  Object.assign(decision, { job: undefined, steps: steps.length ? steps : undefined });
  steps.length ? remember() : file(decision);
});

/** Follow the job that takes a decision. */
function followDeciding(decision, job) {
  decision.job = job.id;
  remember();
  return followOwn(job);
}

/** Run a job that makes decisions, such as an import, and give its result. Undo stops it, and takes them back. */
export async function decideByJob(path, body) {
  const job = await send("POST", path, body);
  const decision = {};
  begin(decision);
  return followDeciding(decision, job);
}

async function stopJob({ job }) {
  const { promise, resolve } = Promise.withResolvers();
  const hear = ({ detail }) => detail.id === job && resolve();
  addEventListener("stepped", hear);
  await Promise.all([send("DELETE", `jobs/${job}`), promise]).finally(() => removeEventListener("stepped", hear));
}

/**
 * Make a decision, which the server may take as a job. For `shown`, see `save`.
 * The view is refreshed afterwards, unless the decision is taken and the view `isDrawn` with it already.
 * It can be undone at once, even while it waits its turn; the view is then told `about`.
 */
export async function decide(method, path, body, { shown, about, isDrawn = false } = {}) {
  const decision = { about };
  begin(decision);
  try {
    const answer = await save(method, path, body, shown);
    Object.assign(decision, answer.state ? await followDeciding(decision, answer) : answer);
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
  const { move } = decision;
  const ask = async () => {
    if (move) return moves.reverseSaved(move, how);
    if (decision.job) await stopJob(decision);
    return decision.steps && send("POST", `history/${how}`, { steps: decision.steps });
  };
  // Its turn is taken before anything is awaited, so that quick undos keep their order.
  const isShown = move && moves.openTable?.id === move.table;
  const step = await (isShown ? moves.openTable.take(move[how]).then(() => null) : inTurn(ask)).catch((error) => {
    // It would only be refused again, and keep the person from their earlier steps.
    file(decision);
    throw error;
  });
  if (!step) return move || file(decision);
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
