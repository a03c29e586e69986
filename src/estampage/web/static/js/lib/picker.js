import { get, thumbnailOf } from "./api.js";
import { fill, h, isEnter, quiet } from "./dom.js";
import { Pages, drawnIn } from "./paging.js";
import { t } from "./words.js";

/** A column in which to search the collection and pick a scan. Enter picks the first that is found. */
export function picker(label, pick) {
  const list = h("div", { class: "picks" });
  const tile = (scan) =>
    h(
      "button",
      { type: "button", "data-scan": scan.key, title: scan.label, onclick: () => pick(scan) },
      thumbnailOf(scan),
      h("span", scan.label),
    );
  const drawTiles = drawnIn(list, tile);
  let current;

  function draw(fragments) {
    if (fragments.length) drawTiles(fragments.flatMap(({ scans }) => scans));
    else fill(list, quiet(t("Nothing found")));
    mark(current);
  }

  function mark(key) {
    current = key;
    for (const one of list.querySelectorAll("[data-scan]")) one.ariaCurrent = one.dataset.scan === key;
    if (!scroller.scrollTop) list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }

  const found = new Pages(
    (start, count) => get("fragments", { query: search.value, show: "scanned", start, count }),
    draw,
    { size: 24, question: () => [label, search.value] },
  );
  const find = async () => (await found.reload())[0]?.scans[0];
  const onkeydown = async (event) => {
    const first = isEnter(event) && (await find());
    if (first) pick(first);
  };
  const search = h("input", {
    type: "search",
    "aria-label": label,
    placeholder: label,
    oninput: find,
    onkeydown,
  });
  const scroller = h("div", { class: "wall" }, list, found.end);
  return {
    element: h("aside", { class: "picker" }, search, scroller),
    first: find(),
    mark,
    refresh: () => found.reload(),
  };
}
