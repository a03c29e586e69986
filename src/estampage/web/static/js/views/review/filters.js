// Filling the queue, and narrowing it.

import { get } from "../../lib/api.js";
import { button, checkbox, field, fill, h, quiet, select } from "../../lib/dom.js";
import { runJob } from "../../lib/jobs.js";
import { duplicateMethod, joinMethod } from "../../lib/methods.js";
import { ask } from "../../lib/notices.js";
import { filterChoice, propertyFilters } from "../../lib/properties.js";
import { setFilter, setOptions } from "../../lib/sets.js";
import { t } from "../../lib/words.js";

const LEAST_PERCENTS = [1, 10, 50, 90];

const bookOptions = async () => (await get("books")).map(([book]) => [book, book]);

const search = (kind, options) => runJob(`search/${kind}`, options);

/** Ask what to search for, and how. */
export async function askSearch() {
  const kinds = [
    ["joins", t("Joins")],
    ["duplicates", t("Duplicates")],
  ];
  const methods = { joins: joinMethod(), duplicates: duplicateMethod() };
  const sets = await setOptions();
  const ofJoins = h(
    "section",
    sets.length && field(t("Only within a working set"), select([["", "—"], ...sets], "", { name: "working_set" })),
    methods.joins,
    checkbox(t("Pieces may be turned any way"), { name: "turned" }),
    checkbox(t("Pictures only: do not read signs or look for duplicates first"), { name: "quick" }),
  );
  const ofDuplicates = h("section", { hidden: true }, methods.duplicates);
  const onchange = ({ target }) => {
    ofJoins.hidden = target.value !== "joins";
    ofDuplicates.hidden = !ofJoins.hidden;
  };
  const content = [
    field(t("Search for"), select(kinds, "joins", { name: "kind", onchange })),
    field(t("Book"), select([["", t("All books")], ...(await bookOptions())], "", { name: "book" })),
    ofJoins,
    ofDuplicates,
    quiet(t("The search runs in the background. If you cancel it, it goes on later from where it stopped.")),
  ];
  const submit = ({ kind, turned, quick, ...rest }) =>
    void search(kind, { ...rest, ...methods[kind].read(), any_rotation: Boolean(turned), pictures_only: Boolean(quick) });
  ask(t("Search the collection"), content, { confirm: t("Search"), submit });
}

export const searchButtons = () => [
  button(t("Search for duplicates"), () => search("duplicates", {})),
  button(t("Search for joins"), askSearch, { class: "primary" }),
];

/** Choices that set the `book`, `least`, `working_set` and properties of `state`, and call `changed`. It has a `refresh`. */
export function filterBar(state, changed, { probability = true } = {}) {
  const element = h("span", { class: "row filters" });
  const choice = (...own) => filterChoice(state, changed, ...own);
  const sets = setFilter(state, changed);
  const others = [
    ...propertyFilters(state, changed),
    sets,
    probability &&
      choice(
        "least",
        t("Probability"),
        LEAST_PERCENTS.map((least) => [String(least / 100), `≥ ${least}%`]),
      ),
  ];
  let drawn;
  const draw = (books) =>
    drawn === (drawn = String(books)) ? element : fill(element, choice("book", t("Book"), books), others);
  element.refresh = () => Promise.all([bookOptions().then(draw), sets.refresh()]);
  bookOptions().then(draw);
  return draw(state.book ? [[state.book, state.book]] : []);
}
