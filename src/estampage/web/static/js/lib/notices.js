// Messages and dialogs.

import { Refusal } from "./api.js";
import { button, fill, h, quiet } from "./dom.js";
import { inTab } from "./state.js";
import { t } from "./words.js";

const SHOWN_MS = 6000;
/** A fault must have been up for so long before the person's next action clears it. */
const READ_MS = 1500;

/** A fault has a place of its own, so that the success of the next change cannot hide it. */
const shown = { plain: null, fault: null };
let timer;

function put(kind, notice) {
  shown[kind] = notice && Object.assign(notice, { since: performance.now() });
  fill(document.querySelector("#message"), shown.fault, shown.plain);
}

/** A message that replaces the last one. One with `notes` stays until it is closed or replaced. */
export function say(words, { fault = false, action, notes = [] } = {}) {
  const kind = fault ? "fault" : "plain";
  const close = button("×", () => put(kind), { "aria-label": t("Close"), class: "plain" });
  const text = h(
    "span",
    words,
    notes.map((note) => h("small", note)),
  );
  put(kind, h("div", { class: `notice ${kind}`, role: fault && "alert" }, text, action, close));
  if (fault) return;
  clearTimeout(timer);
  if (!notes.length) timer = setTimeout(() => put(kind), SHOWN_MS);
}

export const clearFault = () => put("fault");

for (const kind of ["pointerdown", "keydown"]) {
  const moveOn = ({ target }) =>
    performance.now() - shown.fault?.since > READ_MS && !shown.fault.contains(target) && clearFault();
  addEventListener(kind, moveOn, true);
}

/** Report what nothing else caught. A cancelled job needs no report. */
export function reportFault(event) {
  const error = event.reason;
  if (error instanceof Refusal || error.name === "AbortError") event.preventDefault();
  if (error.name !== "AbortError") say(wordsOf(error), { fault: true });
}

export const wordsOf = (error) =>
  error instanceof Refusal ? error.message : t("The page met a fault of its own. Reload it, and try again.");

/** Bring back what was typed in a form's text fields, and keep what is typed from now on. */
function keepTyping(form, name) {
  const fields = [...form.querySelectorAll(":is(input:not([type]), input[type=number], textarea)[name]")];
  const typed = inTab.get(name) ?? {};
  for (const one of fields) {
    one.value = typed[one.name] ?? one.value;
    one.addEventListener("input", () => inTab.set(name, Object.assign(typed, { [one.name]: one.value })));
  }
}

/**
 * A form in a dialog. Without `submit` it only informs. It stays open if `submit` is refused, and a `lengthy` one
 * steps aside meanwhile. What was typed about a `subject` outlasts a reload.
 * However the dialog ends, its fields are reset and its typing is forgotten, so nothing that was cancelled returns.
 */
export function ask(title, content, { confirm, submit, subject = "", lengthy = false, wide = false } = {}) {
  const fault = h("p", { class: "fault", role: "alert", hidden: true });
  const go = submit && h("button", { class: "primary" }, confirm);
  const typed = `dialog ${title} ${subject}`;
  let isAside = false;
  const open = () => {
    document.body.append(dialog);
    dialog.showModal();
  };
  const end = () => {
    inTab.delete(typed);
    form.reset();
    dialog.remove();
  };
  const close = () => {
    dialog.close();
    if (!isAside) end();
  };
  const setSending = (isSending) => {
    go.disabled = isSending;
    fill(leave, isSending ? t("Close") : t("Cancel")); // What has been sent can only be undone.
  };
  const onsubmit = async (event) => {
    event.preventDefault();
    if (!go) return;
    const values = Object.fromEntries(new FormData(form));
    setSending(true);
    inTab.delete(typed);
    if ((isAside = lengthy)) close();
    try {
      await submit(values);
      isAside = false;
      close();
    } catch (error) {
      if (!(error instanceof Refusal && (dialog.open || isAside))) throw error;
      dialog.showFault(error.message);
      if (isAside) open();
    } finally {
      isAside = false;
      setSending(false);
      if (!dialog.open) end();
    }
  };
  const leave = button(submit ? t("Cancel") : t("Close"), close);
  const body = h("div", { class: "body" }, content);
  const form = h("form", { onsubmit }, h("h2", title), body, fault, h("footer", leave, go));
  const onclose = () => dialog.open || isAside || !dialog.isConnected || end();
  const dialog = h("dialog", { "aria-label": title, class: wide && "wide", oncancel: close, onclose }, form);
  dialog.showFault = (words) => Object.assign(fill(fault, words), { hidden: !words });
  if (subject) keepTyping(form, typed);
  open();
  return dialog;
}

// A dialog belongs to the view that it was opened in.
addEventListener("hashchange", () => document.querySelectorAll("dialog[open]").forEach((one) => one.close()));

/** Show a job's `lines` and `failures`, and then whatever `more` can be done about them. */
export function showReport(title, { lines, failures }, more = []) {
  if (lines.length === 1 && !failures.length && !more.length) return say(lines[0]);
  const [first, ...others] = lines;
  const failed = failures.map((line) => h("li", line));
  const dialog = ask(title, [
    first && h("p", first),
    failed.length && h("ul", { class: "fault" }, failed),
    others.map((line) => quiet(line)),
    more.length && h("div", { class: "row", onclick: () => dialog.close() }, more),
  ]);
}
