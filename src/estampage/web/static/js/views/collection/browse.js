// The collection as a wall of thumbnails.

import { get, linkTo, thumbnailOf } from "../../lib/api.js";
import { refreshed } from "../../lib/changes.js";
import { blank, button, fill, h, select } from "../../lib/dom.js";
import { addFiles, choose } from "../../lib/files.js";
import { runJob } from "../../lib/jobs.js";
import { decide } from "../../lib/log.js";
import { Pages, drawnIn } from "../../lib/paging.js";
import { propertyFilters } from "../../lib/properties.js";
import { afterSaving } from "../../lib/saving.js";
import { askToEdit, dropLostSet, saveButton, setFilter } from "../../lib/sets.js";
import { SHOWN, t, viewName } from "../../lib/words.js";
import { exportCatalogue } from "../export.js";
import { describe, edit, merge, numberForm, restore } from "./edits.js";

const KEYS_AT_ONCE = 200;
const PX_PER_MM = 2.4;
/** The room for a tile's pictures. Larger ones are reduced, and the tile says so. */
const [MOST_WIDTH_PX, HEIGHT_PX] = [440, 170];

/** A fragment's first scans, all tiles at one scale. A scan of unknown size fills its share of the tile. */
function picturesOf(scans) {
  const shown = scans.slice(0, 3);
  const sizes = shown.map((scan) => scan.size_mm).filter(Boolean);
  const width = sizes.reduce((sum, [mm]) => sum + mm, 0);
  const scale = Math.min(PX_PER_MM, MOST_WIDTH_PX / width, ...sizes.map(([, mm]) => HEIGHT_PX / mm));
  const picture = (scan) => {
    const image = thumbnailOf(scan);
    if (scan.size_mm) [image.width, image.height] = scan.size_mm.map((mm) => Math.round(mm * scale));
    return image;
  };
  const share = scale / PX_PER_MM;
  const mark = sizes.length < shown.length ? t("Not to scale") : share < 0.98 && `× ${share.toFixed(2)}`;
  return [shown.map(picture), mark && h("span", { class: "reduced" }, mark)];
}

export async function show(root, given, visit) {
  const filters = Object.keys(given).length ? given : visit.last;
  const chosen = new Map();
  const grid = h("ul", { class: "tiles" });
  const nothing = h("div");
  const books = h("span", { class: "row" });
  const count = h("span", { class: "quiet", role: "status" });
  const selection = h("div", { class: "bar selection", hidden: true });
  const drawTiles = drawnIn(grid, tile);
  const fragments = new Pages(read, draw, { question: () => linkTo("collection", filters) });
  const wall = h("div", { class: "wall" }, grid, fragments.end, nothing);
  const readBooks = afterSaving(() => get("books"));
  const adders = (kind) => [
    button(t("Add a folder"), () => choose(addFiles, { webkitdirectory: true })),
    button(t("Add files"), () => choose(addFiles), { class: kind }),
  ];

  async function read(start, count) {
    const { show = "" } = filters;
    await dropLostSet(filters);
    if (!start && ["outline", "scale"].includes(show)) await runJob("fragments/check");
    const page = await get("fragments", { ...filters, start, count });
    return { ...page, items: page.items.map((item) => ({ ...item, show })) };
  }

  function draw(items) {
    const { total } = fragments.answer;
    const isFiltered = Object.values(filters).some(Boolean);
    const welcome = t("Drop scans, folders or PDF plates anywhere on this page. They stay on this computer.");
    drawTiles(items).classList.toggle("numbers", filters.show === "number");
    count.textContent = isFiltered ? t("Found: {total}", { total }) : t("Fragments: {total}", { total });
    saveFound.hidden = !(isFiltered && total) || filters.show === "removed";
    editSet.hidden = !filters.working_set;
    showSelection();
    fill(
      nothing,
      !total &&
        (isFiltered
          ? blank(t("Nothing found"), filters.query && t("Search by id, alias or metadata, in any spelling."))
          : blank(t("This collection is empty"), welcome, adders("primary"))),
    );
  }

  async function narrow() {
    wholeBook.hidden = !filters.book;
    visit.remember(filters);
    await fragments.reload();
  }

  const filter =
    (name) =>
    ({ target }) => {
      filters[name] = target.value;
      return narrow();
    };
  const wholeBook = button(
    t("Edit the whole book"),
    () => describe(t("All scans of {book}", filters), { book: filters.book }),
    { hidden: !filters.book },
  );

  const sets = setFilter(filters, narrow);
  const saveFound = saveButton(() => get("fragments/keys", filters), { hidden: true });
  const followSet = (name) => {
    filters.working_set = name;
    return narrow().then(sets.refresh);
  };
  const editSet = button(t("Rename or delete"), () => askToEdit(filters.working_set, followSet), { hidden: true });
  const takeOut = () =>
    decide("POST", "sets/remove", { name: filters.working_set, fragments: [...chosen.keys()] }).then(clearSelection);

  async function showBooks() {
    const options = (await readBooks()).map(([book, size]) => [
      book,
      `${book} (${size.toLocaleString("en")})`,
    ]);
    const properties = { "aria-label": t("Book"), "data-focus": "book", onchange: filter("book") };
    fill(books, select([["", t("All books")], ...options], filters.book, properties), wholeBook);
  }

  function tile(fragment) {
    const { id, name, aliases, scans, text, doubt, guess, show } = fragment;
    const onchange = ({ target }) => {
      if (target.checked) chosen.set(id, fragment);
      else chosen.delete(id);
      showSelection();
    };
    const sides = scans.map((scan) => viewName(scan, scans)).filter(Boolean);
    const caption = doubt || [...aliases, ...(scans.length ? sides : [t("No picture yet")])].join(" · ");
    const pictures =
      show === "number"
        ? h("img", { src: `api/scans/${scans[0].key}/surroundings`, alt: "", loading: "lazy" })
        : [picturesOf(scans), text.length && h("p", { class: "text" }, text.join("\n"))];
    const link = h(
      "a",
      { href: linkTo("fragment", { scan: scans[0]?.key ?? id }) },
      h("div", { class: "pictures" }, pictures),
      h("strong", { title: name }, name),
      h("small", { class: doubt && "doubt", title: caption }, caption),
    );
    const next = () => link.parentElement.nextElementSibling?.querySelector("form input")?.select();
    if (show === "number") return h("li", link, numberForm(scans[0], guess, next));
    if (show === "removed")
      return h(
        "li",
        link,
        button(t("Restore"), () => restore([id, ...scans.map(({ key }) => key)])),
      );
    const label = t("Select {id}", { id: name });
    return h(
      "li",
      link,
      h("input", { type: "checkbox", "aria-label": label, checked: chosen.has(id), onchange }),
    );
  }

  function showSelection() {
    const all = [...chosen.values()];
    const firsts = all.flatMap(({ scans }) => scans.slice(0, 1).map(({ key }) => key)).join();
    // Where a tile was ticked for a doubt, the fragment's other scans are right as they are.
    const scans = all.flatMap(({ scans, doubted }) => (doubted?.length ? doubted : scans.map(({ key }) => key)));
    selection.hidden = !all.length;
    fill(
      selection,
      all.length && [
        h("strong", t("{count} selected", { count: all.length })),
        button(t("Put on the light table"), () => (location = linkTo("table", { add: firsts })), {
          disabled: !scans.length,
        }),
        button(
          t("Side, medium, scale"),
          () => describe(t("Scans: {count}", { count: scans.length }), { scans }),
          { disabled: !scans.length },
        ),
        saveButton(() => [...chosen.keys()]),
        filters.working_set && button(t("Take out of the set"), takeOut),
        button(t("Merge"), mergeSelection, { disabled: all.length < 2 }),
        button(t("Remove"), () => edit("remove", { names: [...chosen.keys()] }).then(clearSelection)),
        button(t("Clear selection"), clearSelection, { class: "plain push", key: "Escape" }),
      ],
    );
  }

  /** Read the ticked fragments anew, so that what is done to them next rests on how they now stand. */
  async function renewSelection() {
    const keys = [...chosen.keys()];
    for (let start = 0; start < keys.length; start += KEYS_AT_ONCE) {
      const only = keys.slice(start, start + KEYS_AT_ONCE);
      const { items } = await get("fragments", { only, count: only.length });
      for (const key of only.filter((one) => chosen.has(one))) {
        const now = items.find(({ id }) => id === key);
        if (now) chosen.set(key, { ...now, doubted: chosen.get(key).doubted });
        else chosen.delete(key);
      }
    }
    showSelection();
  }

  /** An edit that was just made here must reach the ticked fragments first, or it looks like another's. */
  async function mergeSelection() {
    await refreshed();
    if (chosen.size > 1) merge(() => [...chosen.values()], clearSelection);
  }

  function clearSelection() {
    chosen.clear();
    for (const box of grid.querySelectorAll(":checked")) box.checked = false;
    showSelection();
  }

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
    select(SHOWN, filters.show, { "aria-label": t("Show"), onchange: filter("show") }),
    h("span", { class: "row filters" }, propertyFilters(filters, narrow)),
    sets,
    editSet,
    count,
    saveFound,
    h(
      "span",
      { class: "row push" },
      button(t("Print a catalogue"), () => exportCatalogue(filters)),
      adders(),
    ),
  );
  fill(root, bar, wall, selection);

  visit.refresh = () => Promise.all([fragments.reload().then(renewSelection), showBooks(), sets.refresh()]);
  visit.remember(filters);
  await visit.refresh();
}
