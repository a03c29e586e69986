// The collection as a wall of thumbnails.

import { get, linkTo, remember, thumbnailOf } from "../../lib/api.js";
import { blank, button, fill, h, latest, select } from "../../lib/dom.js";
import { addFiles, choose } from "../../lib/files.js";
import { runJob } from "../../lib/jobs.js";
import { SIDES, t, told, wordFor } from "../../lib/words.js";
import { describe, edit, merge } from "./edits.js";

const PAGE = 40;
const MOST_AT_ONCE = 500;
const DOUBTS = [
  ["", t("All scans")],
  ["outline", t("Doubtful outline")],
  ["scale", t("Doubtful scale")],
  ["assumed", t("Scale only assumed")],
];

/** Where the person was, for when they come back from a fragment. */
let left = { filters: {}, count: PAGE, scrollTop: 0 };

export async function show(root, given, view) {
  const filters = Object.keys(given).length ? given : left.filters;
  const chosen = new Map();
  const grid = h("ul", { class: "tiles" });
  const end = h("div");
  const wall = h("div", { class: "wall" }, grid, end);
  const books = h("span", { class: "row" });
  const count = h("span", { class: "quiet", role: "status" });
  const selection = h("div", { class: "bar selection", hidden: true });
  const find = latest((start, many) => get("fragments", { ...filters, start, count: many }));
  const adders = (kind) => [
    button(t("Add a folder"), () => choose(addFiles, { webkitdirectory: true })),
    button(t("Add files"), () => choose(addFiles), { class: kind }),
  ];

  const filter =
    (name) =>
    async ({ target }) => {
      filters[name] = target.value;
      remember("collection", filters);
      await load(0, PAGE, { check: name === "doubt" });
      wall.scrollTop = 0;
    };

  async function load(start, many, { check = false } = {}) {
    more.disconnect();
    if (check && filters.doubt) await runJob("fragments/check");
    const page = await find(start, Math.min(Math.max(many, PAGE), MOST_AT_ONCE));
    if (!start) fill(grid);
    grid.append(...page.fragments.map(tile));
    count.textContent =
      page.found < page.all ? t("{found} of {all} fragments", page) : t("Fragments: {all}", page);
    showBooks(page.books);
    const welcome = t("Drop scans, folders or PDF plates anywhere on this page. They stay on this computer.");
    fill(
      end,
      !page.all
        ? blank(t("This collection is empty"), welcome, adders("primary"))
        : !page.found && blank(t("Nothing found"), t("Search by id, alias or metadata, in any spelling.")),
    );
    if (grid.children.length < page.found) more.observe(end);
  }

  function showBooks(sizes) {
    const options = Object.entries(sizes).map(([book, size]) => [
      book,
      `${book} (${size.toLocaleString("en")})`,
    ]);
    const whole = () => describe(t("All scans of {book}", filters), { book: filters.book });
    fill(
      books,
      select([["", t("All books")], ...options], filters.book, {
        "aria-label": t("Book"),
        "data-focus": "book",
        onchange: filter("book"),
      }),
      filters.book && button(t("Edit the whole book"), whole),
    );
  }

  function tile(fragment) {
    const { id, aliases, scans, doubt } = fragment;
    const onchange = ({ target }) => {
      if (target.checked) chosen.set(id, fragment);
      else chosen.delete(id);
      showSelection();
    };
    const sides = scans.filter((scan) => scan.side).map((scan) => wordFor(SIDES, scan.side));
    const caption = doubt ? told(doubt) : [...aliases, ...sides].join(" · ");
    return h(
      "li",
      h(
        "a",
        { href: linkTo("fragment", { scan: scans[0].key }) },
        h("div", { class: "pictures" }, scans.slice(0, 3).map(thumbnailOf)),
        h("strong", id),
        h("small", { class: doubt && "doubt", title: caption }, caption),
      ),
      h("input", {
        type: "checkbox",
        "aria-label": t("Select {id}", { id }),
        checked: chosen.has(id),
        onchange,
      }),
    );
  }

  function showSelection() {
    const ids = [...chosen.keys()];
    const all = [...chosen.values()];
    const firsts = all.map(({ scans }) => scans[0].key).join();
    const scans = all.flatMap((fragment) => fragment.scans.map((scan) => scan.key));
    selection.hidden = !ids.length;
    fill(
      selection,
      h("strong", t("{count} selected", { count: ids.length })),
      button(t("Put on the light table"), () => (location = linkTo("table", { add: firsts }))),
      button(t("Side, medium, scale"), () =>
        describe(t("Scans: {count}", { count: scans.length }), { scans }),
      ),
      button(t("Merge"), () => merge(ids), { disabled: ids.length < 2 }),
      button(t("Remove"), () => edit("remove", { names: ids })),
      button(t("Clear selection"), refresh, { class: "plain push", key: "Escape" }),
    );
  }

  function refresh() {
    chosen.clear();
    showSelection();
    return load(0, grid.children.length, { check: true });
  }

  const more = new IntersectionObserver(
    (entries) => entries.at(-1).isIntersecting && load(grid.children.length, PAGE),
    { root: wall, rootMargin: "200px" },
  );
  const search = t("Search ids, aliases and metadata");
  const bar = h(
    "div",
    { class: "bar" },
    h("input", {
      type: "search",
      class: "wide",
      "aria-label": search,
      placeholder: search,
      value: filters.query,
      oninput: filter("query"),
    }),
    books,
    select(DOUBTS, filters.doubt, { "aria-label": t("Show"), onchange: filter("doubt") }),
    count,
    h("span", { class: "row push" }, adders()),
  );
  fill(root, bar, wall, selection);

  view.refresh = refresh;
  view.leave = () => (left = { filters, count: grid.children.length, scrollTop: wall.scrollTop });
  if (filters !== left.filters) left = { filters, count: PAGE, scrollTop: 0 };
  await load(0, left.count, { check: true });
  wall.scrollTop = left.scrollTop;
}
