// Work in the background: a bar for each job, and a way to cancel it.

import { Refusal, get, send } from "./api.js";
import { button, h } from "./dom.js";
import { t, told } from "./words.js";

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

/** The result of a job that is under way. */
export const follow = ({ id, title }) =>
  withProgress(
    told(title),
    () => send("DELETE", `jobs/${id}`),
    async (report) => {
      for (;;) {
        const { state, step, result, error } = await get(`jobs/${id}`);
        if (state === "done") return result;
        if (state === "failed") throw new Refusal(told(error));
        if (state === "cancelled") throw new DOMException(title, "AbortError");
        report(told(step[0]), step[1], step[2]);
      }
    },
  );

export const runJob = async (path, body) => follow(await send("POST", path, body));
