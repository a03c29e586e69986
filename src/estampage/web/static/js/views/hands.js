// Comparing groups of signs by how they were carved.

import { Refusal, get, linkTo } from "../lib/api.js";
import { blank, button, checkbox, field, fill, h, quiet, section, select, svg } from "../lib/dom.js";
import { runJob } from "../lib/jobs.js";
import { Stage, pinned } from "../lib/stage.js";
import { MEDIA, SIDES, t, told, wordFor } from "../lib/words.js";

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
const LISTED_VALUES = 200;
const CHECKED_AT_FIRST = 4;
const MAP_SIDE = 100;

/** The last question and its answer, for when the person comes back from a sign. */
let last = { question: {} };

// Steps of the golden angle keep neighbours in the legend far apart in hue.
const colourOf = (number) => `hsl(${(210 + 137.5 * number) % 360} 58% 44%)`;

const valueOf = (column, value) =>
  column ? wordFor(column === "side" ? SIDES : column === "medium" ? MEDIA : [], value) : told(value);

function signMap({ points, groups }) {
  const stage = new Stage(t("Map of the signs"));
  const names = Object.keys(groups);
  const half = points.length > 300 ? 11 : points.length > 80 ? 16 : 22;
  const frame = { x: -half, y: -half, width: 2 * half, height: 2 * half };
  const mark = ({ x, y, group, file, scan, thumbnail }) =>
    pinned(
      [x * MAP_SIDE, y * MAP_SIDE],
      svg(
        "a",
        { href: linkTo("signs", { scan }), tabindex: -1, style: { color: colourOf(names.indexOf(group)) } },
        svg("title", `${file} · ${group}`),
        svg("image", { href: thumbnail, ...frame }),
        svg("rect", { ...frame, rx: 2 }),
      ),
    );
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

function findings(result) {
  const group = ([name, count], at) =>
    h(
      "li",
      { style: { "--colour": colourOf(at) } },
      h("span", valueOf(last.question.by, name)),
      h("small", String(count)),
    );
  const sentences = (lines) => lines.map((line) => h("p", told(line)));
  return h(
    "aside",
    { class: "panel" },
    h("h2", { class: "verdict" }, told(result.headline)),
    h("ul", { class: "legend" }, Object.entries(result.groups).map(group)),
    section(
      t("Evidence"),
      sentences([...result.evidence, ...result.notes]),
      result.held_out?.includes("bone") &&
        quiet(t("Signs of one bone are never used both to learn and to test.")),
    ),
    result.differences?.length &&
      section(t("Where they differ most"), sentences(result.differences.map(({ trait }) => trait))),
  );
}

export async function show(root) {
  const choices = new Map(
    (await get("hands/choices")).map(({ column, values }) => [column, values.slice(0, LISTED_VALUES)]),
  );
  if (!choices.size) {
    const go = button(t("Go to the signs"), () => (location = "#/signs"), { class: "primary" });
    return fill(
      root,
      blank(
        t("No signs to compare yet"),
        t("Have the signs of your scans found, or draw them, and come back."),
        go,
      ),
    );
  }
  const comparable = [...choices.keys()].filter((column) => choices.get(column).length > 1);
  const columns = [
    ...comparable.map((column) => [column, wordFor(COLUMNS, column)]),
    ["", t("Nothing: look for clusters")],
  ];
  const groups = h("fieldset", { class: "groups" });
  const outcome = h("div", { class: "columns" });
  const own = comparable.find((column) => !COLUMNS.some(([name]) => name === column));
  const by = select(columns, "by" in last.question ? (last.question.by ?? "") : own, {
    onchange: showGroups,
  });
  const labels = (choices.get("sign") ?? []).map(([label, count]) => [label, `${label} (${count})`]);
  const sign = select([["", t("All signs")], ...labels], last.question.where?.sign?.[0]);
  const method = select(
    [
      ["strokes", t("Strokes")],
      ["bone2vec", "Bone2Vec"],
    ],
    last.question.method,
  );

  function showGroups() {
    const isChecked = (value, at) =>
      by.value === last.question.by ? last.question.groups.includes(value) : at < CHECKED_AT_FIRST;
    const option = ([value, count], at) =>
      checkbox([valueOf(by.value, value), h("small", String(count))], {
        value,
        checked: isChecked(value, at),
      });
    fill(groups, h("legend", t("Groups to compare")), choices.get(by.value)?.map(option)).hidden = !by.value;
  }

  function showOutcome() {
    fill(
      outcome,
      last.result
        ? [signMap(last.result), findings(last.result)]
        : blank(t("Can these groups be told apart?"), ADVICE),
    );
  }

  async function compare() {
    const chosen = [...groups.querySelectorAll(":checked")].map((box) => box.value);
    if (by.value && chosen.length < 2) throw new Refusal(ADVICE);
    const question = {
      by: by.value || null,
      groups: chosen,
      where: sign.value ? { sign: [sign.value] } : {},
      method: method.value,
    };
    last = { question, result: await runJob("hands/compare", question) };
    showOutcome();
  }

  const form = h(
    "aside",
    { class: "panel question" },
    field(t("Compare by"), by),
    groups,
    labels.length && field(t("Only this sign"), sign),
    field(t("Method"), method),
    button(t("Compare"), compare, { class: "primary" }),
  );
  fill(root, h("div", { class: "columns" }, form, outcome));
  showGroups();
  showOutcome();
}
