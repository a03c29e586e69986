// Messages and dialogs.

import { Refusal } from "./api.js";
import { button, fill, h } from "./dom.js";
import { t, told } from "./words.js";

const SHOWN_MS = 6000;
let timer;

/** A message that replaces the last one. A fault stays until it is closed or replaced. */
export function say(words, { fault = false, action } = {}) {
  const place = document.querySelector("#message");
  const close = button("×", () => fill(place), { "aria-label": t("Close"), class: "plain" });
  fill(
    place,
    h(
      "div",
      { class: fault ? "notice fault" : "notice", role: fault && "alert" },
      h("span", words),
      action,
      close,
    ),
  );
  clearTimeout(timer);
  if (!fault) timer = setTimeout(() => fill(place), SHOWN_MS);
}

/** Report what nothing else caught. A cancelled job needs no report. */
export function reportFault(event) {
  const error = event.reason;
  if (error instanceof Refusal || error.name === "AbortError") event.preventDefault();
  if (error.name !== "AbortError") say(error.message, { fault: true });
}

/** A form in a dialog. It stays open if `submit` is refused. Without `submit` it only informs. */
export function ask(title, content, { confirm, submit } = {}) {
  const fault = h("p", { class: "fault", role: "alert", hidden: true });
  const go = submit && h("button", { class: "primary" }, confirm);
  const onsubmit = async (event) => {
    event.preventDefault();
    go.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      fill(fault, error.message).hidden = false;
    } finally {
      go.disabled = false;
    }
  };
  const actions = h(
    "footer",
    button(submit ? t("Cancel") : t("Close"), () => dialog.close()),
    go,
  );
  const form = h("form", { onsubmit }, h("h2", title), h("div", { class: "body" }, content), fault, actions);
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Show a job's `lines` and `failures`. */
export function showReport(title, { lines, failures }) {
  if (lines.length === 1 && !failures.length) return say(told(lines[0]));
  ask(title, [
    lines.map((line) => h("p", told(line))),
    failures.length &&
      h(
        "ul",
        { class: "fault" },
        failures.map((line) => h("li", told(line))),
      ),
  ]);
}
