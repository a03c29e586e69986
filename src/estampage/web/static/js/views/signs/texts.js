// Under the scan: the draft, inscription by inscription, and beside it the transcription as it was typed.

import { button, fill, h, quiet } from "../../lib/dom.js";
import { say } from "../../lib/notices.js";
import { Typing } from "../../lib/state.js";
import { t } from "../../lib/words.js";
import { hueOf } from "./marks.js";

/** `choose(sign)` and `transcribe(lines)` are the view's. */
export function textStrip({ choose, transcribe }) {
  const lines = h("ol", { class: "lines" });
  const typed = new Typing(t("Typed transcription"), {
    tag: "textarea",
    class: "text",
    placeholder: t("One inscription on each line"),
  });
  const saving = button(t("Save"), () => typed.submit((text) => transcribe(text.split("\n"))), {
    class: "strong",
  });
  const discarding = button(t("Discard"), () => typed.discard() ?? showState());
  const meanwhile = h("p", { class: "doubt" });
  const showState = () => (saving.hidden = discarding.hidden = !typed.isChanged);
  const heading = (title, ...actions) =>
    h("div", { class: "row links" }, h("h3", { class: "grow" }, title), actions);
  let page;
  const copy = async () => {
    await navigator.clipboard.writeText(page.inscriptions.map(({ text }) => text).join("\n"));
    say(t("Copied."));
  };
  typed.element.addEventListener("input", showState);
  typed.element.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && saving.click(),
  );

  function draw(shown, selected) {
    const isOther = shown.scan.key !== page?.scan.key;
    const [before, now] = [page, shown].map((one) => one?.typed.seen.join("\n"));
    const chip = (sign) =>
      button(sign.written, () => choose(sign), {
        class: sign.confirmed ? "confirmed" : sign.typed ? "typed" : null,
        "aria-pressed": sign === selected,
        "data-focus": sign.id,
      });
    const gap = () => h("span", { title: t("The text runs off the edge here.") }, "…");
    const withGaps = (sign) => [sign.gap_before && gap(), chip(sign), sign.gap_after && gap()];
    const line = ({ signs }, at) =>
      h("li", { style: hueOf(at) }, h("small", String(at + 1)), h("div", signs.flatMap(withGaps)));
    page = shown;
    fill(
      lines,
      page.inscriptions.length
        ? page.inscriptions.map(line)
        : quiet(t("No signs yet. Have them found, or draw a box.")),
    );
    lines.querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
    typed.show(`transcription ${page.scan.key}`, now);
    // What is being typed is never replaced, so a change from elsewhere is shown beside it.
    if (isOther || !typed.isChanged) fill(meanwhile);
    else if (before !== now) fill(meanwhile, t("Meanwhile it was saved elsewhere as: {text}", { text: now }));
    showState();
  }

  const element = h(
    "div",
    { class: "strip" },
    h("section", heading(t("Draft"), button(t("Copy"), copy)), lines),
    h("section", heading(t("Typed transcription"), discarding, saving), typed.element, meanwhile),
  );
  return { element, draw };
}
