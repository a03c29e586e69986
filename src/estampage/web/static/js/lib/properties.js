// Period, script group and the like: filters for them, and a fragment's answers with their reasons.

import { cropOf, linkTo } from "./api.js";
import { h, percent, select } from "./dom.js";
import { setup } from "./setup.js";
import { t } from "./words.js";

/** A choice that sets `state[name]`, and then calls `changed`. */
export function filterChoice(state, changed, name, label, options) {
  const onchange = ({ target }) => {
    state[name] = target.value;
    target.classList.toggle("chosen", Boolean(target.value));
    target.blur(); // The page's own keys would go on choosing here.
    return changed();
  };
  const properties = { "aria-label": label, class: state[name] ? "chosen" : "", onchange };
  return select([["", label], ...options], state[name], properties);
}

/** A `filterChoice` for each property, under its key. */
export const propertyFilters = (state, changed) =>
  setup.properties
    .filter(({ choices }) => choices.length)
    .map(({ key, label, choices }) => filterChoice(state, changed, key, label, choices));

function excerpt({ scan, box_px, sign }) {
  const picture = h("img", { src: cropOf({ key: scan }, box_px), alt: "", loading: "lazy" });
  const link = { href: linkTo("signs", { scan, sign }), "aria-label": t("Sign") };
  return sign ? h("a", link, picture) : picture;
}

const reason = ({ words, log_odds, excerpts }) =>
  h(
    "li",
    { class: log_odds < 0 && "against" },
    excerpts.length && h("span", { class: "excerpts" }, excerpts.map(excerpt)),
    h("span", words),
  );

/** A fragment's answers. With `folded`, the reasons show only on request. */
export function answerList({ answers, disputes }, folded = false) {
  const answer = ({ label, words, source, probability, reasons }) => {
    const line = [
      h("span", { class: "quiet" }, label),
      words && h("strong", words),
      h("small", probability ? `${source} ${percent(probability)}` : source),
    ];
    const why = reasons.length && h("ul", { class: "grounds" }, reasons.map(reason));
    return why && folded ? h("details", h("summary", line), why) : h("div", h("p", line), why);
  };
  const dispute = (words) => h("p", { class: "doubt callout" }, words);
  return h("div", { class: "answers" }, disputes.map(dispute), answers.map(answer));
}
