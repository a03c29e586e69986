// Comparing groups of signs by how they were carved.

import { Refusal, download, get, linkTo } from "../lib/api.js";
import {
  blank,
  button,
  checkbox,
  facts,
  field,
  fill,
  h,
  percent,
  quiet,
  section,
  select,
  svg,
} from "../lib/dom.js";
import { runJob } from "../lib/jobs.js";
import { handsMethod } from "../lib/methods.js";
import { afterSaving } from "../lib/saving.js";
import { Stage, pinned } from "../lib/stage.js";
import { MEDIA, SIDES, t, wordFor } from "../lib/words.js";

const COLUMNS = [
  ["bone", t("Fragment")],
  ["whole bone", t("Whole bone")],
  ["book", t("Book")],
  ["side", t("Side")],
  ["medium", t("Medium")],
  ["sign", t("Sign")],
];
const ADVICE = t(
  "Choose at least two groups of five signs or more. Each group needs signs from several bones.",
);
const LISTED_AT_ONCE = 200;
const CHECKED_AT_FIRST = 4;
const MAP_SIDE = 100;

/** The last question and its answer, for when the person comes back from a sign. Too large to be stored. */
let last = { question: {} };
/** Shows that answer in the form that is now on the page, which may be newer than the one that asked. */
let showLast;

// Steps of the golden angle keep neighbours in the legend far apart in hue.
const colourOf = (number) => (number < 0 ? "var(--ink)" : `hsl(${(210 + 137.5 * number) % 360} 58% 44%)`);

const valueOf = (column, value) =>
  wordFor(column === "side" ? SIDES : column === "medium" ? MEDIA : [], value);

/** The order of the groups follows their sizes, and is no part of a question. */
const textOf = (question) => JSON.stringify({ ...question, groups: question.groups.toSorted() });

function signMap({ points, groups }, nameOf) {
  const stage = new Stage(t("Map of the signs"));
  const half = points.length > 300 ? 11 : points.length > 80 ? 16 : 22;
  const frame = { x: -half, y: -half, width: 2 * half, height: 2 * half };
  const mark = ({ x, y, group, likeliest, probability, file, scan, sign, thumbnail }) => {
    const placed = probability ? `${nameOf(likeliest)}? ${percent(probability)}` : t("Unknown");
    const style = { color: colourOf(groups.findIndex(([own]) => own === group)) };
    return pinned(
      [x * MAP_SIDE, y * MAP_SIDE],
      svg(
        "a",
        { href: linkTo("signs", { scan, sign }), tabindex: -1, style, class: group === null && "unknown" },
        svg("title", `${file} · ${group === null ? placed : nameOf(group)}`),
        svg("image", { href: thumbnail, ...frame }),
        svg("rect", { ...frame, rx: 2 }),
      ),
    );
  };
  fill(stage.world, points.map(mark));
  stage.onpress = (_, { target }) => {
    const link = target.closest("a");
    return link && { move() {}, end: () => (location = link.getAttribute("href")) };
  };
  stage.extent = () => [0, 0, MAP_SIDE, MAP_SIDE];
  stage.ruler.hidden = true;
  stage.hint.textContent = t("Near signs are alike. The map is no evidence by itself.");
  stage.fit();
  return stage.element;
}

function findings(result, nameOf) {
  const { attribution, differences, token } = result;
  const group = ([name, count], at) =>
    h("li", { style: { "--colour": colourOf(at) } }, h("span", nameOf(name)), h("small", String(count)));
  const sentences = (lines) => lines.map((line) => h("p", line));
  const source = ({ source, placed }) => [
    source,
    Object.entries(placed)
      .map(([name, count]) => `${nameOf(name)} × ${count}`)
      .join(", "),
  ];
  const saving = (label, form) =>
    button(label, () => download(`${t("Hands")}.${form}`, "GET", `hands/${token}/${form}`));
  return h(
    "aside",
    { class: "panel" },
    h("h2", { class: "verdict" }, result.headline),
    h("ul", { class: "legend" }, result.groups.map(group)),
    h(
      "div",
      { class: "row links" },
      saving(t("Save the report"), "html"),
      saving(t("Save the table"), "xlsx"),
    ),
    section(
      t("Evidence"),
      sentences([...result.evidence, ...result.notes]),
      result.held_out?.includes("bone") &&
        quiet(t("Signs of one bone are never used both to learn and to test.")),
    ),
    attribution &&
      section(
        t("Signs of no group"),
        sentences(attribution.evidence),
        facts(attribution.sources.map(source)),
      ),
    differences?.length &&
      section(t("Where they differ most"), sentences(differences.map(({ sentence }) => sentence))),
  );
}

export async function show(root, _, visit) {
  const read = afterSaving(() => get("hands/choices"));
  let drawn, question;
  visit.refresh = async () => {
    const found = await read();
    if (drawn === (drawn = JSON.stringify(found))) return;
    question = draw(root, found, question?.() ?? last.question);
  };
  await visit.refresh();
}

/** Draw the form with the question `asked`, and the last answer. Gives a function that reads the form. */
function draw(root, found, asked) {
  const choices = new Map(found.map(({ column, values }) => [column, values]));
  const labelOf = (column) => wordFor(COLUMNS, found.find((one) => one.column === column).label);
  if (!choices.size) {
    const go = button(t("Go to the signs"), () => (location = "#/signs"), { class: "primary" });
    const words = t("Have the signs of your scans found, or draw them, and come back.");
    return void fill(root, blank(t("No signs to compare yet"), words, go));
  }
  const comparable = [...choices.keys()].filter((column) => choices.get(column).length > 1);
  const columns = [
    ...comparable.map((column) => [column, labelOf(column)]),
    ["", t("Nothing: look for clusters")],
  ];
  const groups = h("fieldset", { class: "groups" });
  const outcome = h("div", { class: "columns" });
  const own = comparable.find((column) => !COLUMNS.some(([name]) => name === column));
  const by = select(columns, "by" in asked ? (asked.by ?? "") : own, {
    onchange: showGroups,
  });
  const labels = (choices.get("sign") ?? []).map(([label, count]) => [label, `${label} (${count})`]);
  const sign = select([["", t("All signs")], ...labels], asked.where?.sign?.[0]);
  const method = handsMethod(asked);

  const question = () => ({
    by: by.value || null,
    groups: [...groups.querySelectorAll(":checked")].map((box) => box.value),
    where: sign.value ? { sign: [sign.value] } : {},
    ...method.read(),
  });

  function showGroups() {
    const values = choices.get(by.value) ?? [];
    const isChecked = (value, at) =>
      by.value === asked.by ? asked.groups.includes(value) : at < CHECKED_AT_FIRST;
    const option = ([value, count, words], at) =>
      checkbox([valueOf(by.value, words), h("small", String(count))], {
        value,
        checked: isChecked(value, at),
      });
    const options = values.map(option);
    const legend = h("legend", t("Groups to compare"));
    const list = (count) => {
      const label = t("More ({count} of {total} shown)", { count, total: values.length });
      const more =
        count < values.length && button(label, () => list(count + LISTED_AT_ONCE), { class: "plain" });
      fill(groups, legend, options.slice(0, count), more);
    };
    list(Math.max(LISTED_AT_ONCE, values.findLastIndex(([value], at) => isChecked(value, at)) + 1));
    groups.hidden = !by.value;
  }

  /** An answer is shown only beside its own question. */
  function showOutcome() {
    const { result } = last;
    if (!result || textOf(question()) !== textOf(last.question)) {
      return fill(outcome, blank(t("Can these groups be told apart?"), ADVICE));
    }
    const names = new Map(choices.get(by.value)?.map(([value, , words]) => [value, valueOf(by.value, words)]));
    const nameOf = (name) => names.get(name) ?? result.group_names[result.groups.findIndex(([own]) => own === name)];
    const panel = findings(result, nameOf);
    if (JSON.stringify(last.found) !== JSON.stringify(found))
      panel.prepend(h("p", { class: "doubt callout" }, t("The signs or their groups have changed since. Compare again.")));
    fill(outcome, signMap(result, nameOf), panel);
  }

  async function compare() {
    const now = question();
    if (now.by && now.groups.length < 2) throw new Refusal(ADVICE);
    last = { question: now };
    last = { question: now, found, result: await runJob("hands/compare", now) };
    showLast();
  }

  const form = h(
    "aside",
    { class: "panel question", onchange: showOutcome },
    field(t("Compare by"), by),
    groups,
    labels.length && field(t("Only this sign"), sign),
    method,
    button(t("Compare"), compare, { class: "primary" }),
  );
  fill(root, h("div", { class: "columns" }, form, outcome));
  showGroups();
  (showLast = showOutcome)();
  return question;
}
