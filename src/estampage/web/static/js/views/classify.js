// What each piece is, and why the machine thinks so.

import { download, get, linkTo, thumbnailOf } from "../lib/api.js";
import { blank, button, fill, h, select } from "../lib/dom.js";
import { runJob } from "../lib/jobs.js";
import { Pages, drawnIn } from "../lib/paging.js";
import { answerList } from "../lib/properties.js";
import { setup } from "../lib/setup.js";
import { t } from "../lib/words.js";

const SHOWN = [
  ["", t("All fragments")],
  ["disputed", t("The machine disagrees")],
  ["estimated", t("Estimated")],
  ["untold", t("Period unknown")],
];

const card = (fragment) =>
  h(
    "li",
    h(
      "a",
      { href: linkTo("fragment", { scan: fragment.scans[0]?.key ?? fragment.id }) },
      h("strong", fragment.name),
      fragment.scans.map(thumbnailOf),
    ),
    answerList(fragment),
  );

export async function show(root, given, visit) {
  const filters = { show: given.show ?? visit.last.show ?? "" };
  const list = h("ul", { class: "classified" });
  const summary = h("div", { class: "summary" });
  const drawCards = drawnIn(list, card);
  const read = (start, count) => get("classified", { ...filters, start, count });
  const fragments = new Pages(read, draw, { size: 20, question: () => ["classify", filters] });
  const wall = h("div", { class: "wall" }, summary, list, fragments.end);
  const run = async () => {
    await runJob("classify");
    setup.properties = (await get("setup")).properties; // The filters now offer the user's own groups.
  };
  const saving = (label, form) =>
    button(label, () => download(`${t("Classify")}.${form}`, "GET", `classified/${form}`));
  const onchange = ({ target }) => {
    filters.show = target.value;
    visit.remember(filters);
    return fragments.reload();
  };
  const count = h("span", { class: "quiet", role: "status" });
  const bar = h(
    "div",
    { class: "bar" },
    select(SHOWN, filters.show, { "aria-label": t("Show"), onchange }),
    count,
    h(
      "span",
      { class: "row push" },
      saving(t("Save the report"), "html"),
      saving(t("Save the table"), "xlsx"),
      button(t("Classify again"), run),
    ),
  );

  function draw(items) {
    const { summary: lines, total } = fragments.answer;
    if (!lines) {
      const words = t(
        "The machine reads the scans, and tells period, script group, material and position. What you typed always wins.",
      );
      return fill(root, blank(t("What the pieces are"), words, button(t("Classify"), run, { class: "primary" })));
    }
    count.textContent = t("Found: {total}", { total });
    fill(
      summary,
      lines.map((line) => h("p", line)),
    );
    drawCards(items);
    fill(root, bar, wall);
  }

  visit.refresh = () => fragments.reload();
  await fragments.reload();
}
