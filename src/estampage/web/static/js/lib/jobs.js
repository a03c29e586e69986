// Work in the background: a bar for each job, and a way to cancel it.

import { Refusal, Silence, get, send } from "./api.js";
import { button, h } from "./dom.js";
import { t } from "./words.js";

/** Show a bar while `work(report)` runs. The style sheet keeps a quick one from flashing up. */
export async function withProgress(title, cancel, work) {
  const stage = h("small");
  const bar = h("progress", { "aria-label": title, value: 0 });
  const stop = button(
    t("Cancel"),
    () => {
      stop.disabled = true;
      cancel();
    },
    { class: "plain" },
  );
  const card = h("div", { class: "job" }, h("div", h("strong", title), stage), stop, bar);
  document.querySelector("#jobs").append(card);
  try {
    return await work((words, done, total) => {
      stage.textContent = total > 1 ? `${words} · ${t("{done} of {total}", { done, total })}` : words;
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

/** The result of a job that is under way. */
export const follow = ({ id, title }) =>
  withProgress(
    title,
    () => send("DELETE", `jobs/${id}`),
    async (report) => {
      for (;;) {
        const { state, step, result, error } = await get(`jobs/${id}`).catch(askAgain);
        if (state === "done") return result;
        if (state === "failed") throw new Refusal(error);
        if (state === "cancelled") throw new DOMException(title, "AbortError");
        report(...step);
      }
    },
  );

export const runJob = async (path, body) => follow(await send("POST", path, body));
