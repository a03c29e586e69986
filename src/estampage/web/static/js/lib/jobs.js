// Work in the background: a bar for each job, and a way to cancel it.

import { Refusal, Silence, get, send } from "./api.js";
import { noticeChanges } from "./changes.js";
import { button, h } from "./dom.js";
import { inTab } from "./state.js";
import { t } from "./words.js";

/** Returns a function that words how long a stage will still take, once its pace is known. */
function timeLeft() {
  let first = {};
  return (words, done, total) => {
    const now = performance.now();
    if (first.words !== words || first.total !== total || done < first.done) first = { words, done, total, now };
    if (now - first.now < 5000 || done === first.done) return "";
    const minutes = Math.round(((now - first.now) / 60000 / (done - first.done)) * (total - done));
    return minutes ? t("about {minutes} min left", { minutes }) : t("under a minute left");
  };
}

/** Show a bar while `work(report)` runs. The style sheet keeps a quick one from flashing up. */
export async function withProgress(title, cancel, work) {
  const stage = h("small");
  const wait = h("small", { class: "wait" });
  const bar = h("progress", { "aria-label": title, value: 0 });
  const stop = button(
    t("Cancel"),
    () => {
      stop.disabled = true;
      cancel();
    },
    { class: "plain" },
  );
  const card = h("div", { class: "job" }, h("div", h("strong", title), stage, wait), stop, bar);
  document.querySelector("#jobs").append(card);
  const left = timeLeft();
  try {
    return await work((words, done, total) => {
      const count = total > 1 && t("{done} of {total}", { done, total });
      stage.textContent = [words, count].filter(Boolean).join(" · ");
      wait.textContent = total > 1 && done < total ? left(words, done, total) : "";
      bar.value = total > 1 ? done / total : 0;
    });
  } finally {
    card.remove();
  }
}

/** A job goes on while the server cannot be reached, as when the computer has slept. */
async function askAgain(error) {
  if (!(error instanceof Silence)) throw error;
  await new Promise((resolve) => setTimeout(resolve, 1000));
  return { step: [error.message, 0, 0] };
}

/** The jobs that this tab started, and has not yet seen the end of, even before a reload. */
export const ownJobs = () => inTab.names("job ").map(inTab.get);

/** The window hears "stepped" when a job of this tab's own has ended, with the steps that it took. */
function settle(id, steps = []) {
  if (inTab.get(`job ${id}`)) dispatchEvent(new CustomEvent("stepped", { detail: { id, steps } }));
  inTab.delete(`job ${id}`);
  noticeChanges();
}

/** The result of a job that is under way. */
export const follow = ({ id, title }) =>
  withProgress(
    title,
    () => send("DELETE", `jobs/${id}`),
    async (report) => {
      for (;;) {
        const { state, step, steps, result, error } = await get(`jobs/${id}`)
          .catch(askAgain)
          .catch(({ message }) => ({ state: "failed", error: message }));
        if (state && state !== "running") settle(id, steps);
        if (state === "done") return result;
        if (state === "failed") throw new Refusal(error);
        if (state === "cancelled") throw new DOMException(title, "AbortError");
        report(...step);
      }
    },
  );

/** Follow a job that this tab has just started. */
export function followOwn({ id, title }) {
  inTab.set(`job ${id}`, { id, title });
  return follow({ id, title });
}

export const runJob = async (path, body) => followOwn(await send("POST", path, body));
