// Above the queue: how many of the pairs ahead are likely true, and what else the search has to say.

import { button, fill, h } from "../../lib/dom.js";
import { setup } from "../../lib/setup.js";
import { t } from "../../lib/words.js";
import { openOnTable } from "../table/document.js";

export function outlookOf() {
  const element = h("div", { class: "outlook" });
  const details = h("details", { class: "doubt" });

  /** `ahead` are the cards from the one in view on. `answer` is the server's latest page. */
  function draw(ahead, { further = [], notices = [], own, by_text: byText = [] }) {
    const odds = [...ahead.flatMap((card) => card.probability ?? []), ...further].slice(
      0,
      setup.limits.ahead,
    );
    const likely = odds.reduce((sum, one) => sum + one, 0);
    const values = { count: odds.length, likely: likely < 9.5 ? likely.toFixed(1) : Math.round(likely) };
    const tried = (scan) =>
      button(scan.label, () =>
        openOnTable(
          `${own.label} · ${scan.label}`,
          [own, scan].map(({ key }) => ({ scan: key })),
        ),
      );
    fill(
      details,
      h("summary", t("Notes on the search: {count}", { count: notices.length })),
      notices.map((words) => h("p", words)),
    );
    fill(
      element,
      odds.length > 1 && h("p", t("Likely true: about {likely} of the next {count} joins.", values)),
      notices.length && details,
      byText.length && [
        h("p", t("The text alone suggests:")),
        h("div", { class: "row links" }, byText.map(tried)),
      ],
    );
  }

  return { element, draw };
}
