import { get, thumbnailOf } from "./api.js";
import { button, fill, h, latest, quiet } from "./dom.js";
import { t } from "./words.js";

const PAGE = 24;

/** A column in which to search the collection and pick a scan. Enter picks the first that is found. */
export function picker(label, pick) {
  const list = h("div", { class: "picks" });
  const find = latest((query, start) => get("fragments", { query, start, count: PAGE }));
  const tile = (scan) =>
    h(
      "button",
      { type: "button", "data-scan": scan.key, onclick: () => pick(scan) },
      thumbnailOf(scan),
      h("span", scan.label),
    );
  let current;

  async function load(start) {
    const { fragments, found } = await find(search.value, start);
    const more = start + PAGE < found && button(t("More"), () => load(start + PAGE), { class: "more" });
    const kept = start ? [...list.querySelectorAll("[data-scan]")] : [];
    fill(
      list,
      kept,
      fragments.flatMap(({ scans }) => scans.map(tile)),
      more,
      !found && quiet(t("Nothing found")),
    );
    mark(current);
    return fragments[0]?.scans[0];
  }

  function mark(key) {
    current = key;
    for (const one of list.querySelectorAll("[data-scan]")) one.ariaCurrent = one.dataset.scan === key;
    if (!list.scrollTop) list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }

  const onkeydown = async ({ key, isComposing }) => {
    const first = key === "Enter" && !isComposing && (await load(0));
    if (first) pick(first);
  };
  const search = h("input", {
    type: "search",
    "aria-label": label,
    placeholder: label,
    oninput: () => load(0),
    onkeydown,
  });
  return { element: h("aside", { class: "picker" }, search, list), first: load(0), mark };
}
