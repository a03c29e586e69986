// One fragment: its sides, and one scan to look at and correct.

import { get, linkTo, thumbnailOf } from "../../lib/api.js";
import { button, facts, field, fill, h, latest, quiet, row, section, select, svg } from "../../lib/dom.js";
import { areaOf, boxOf, lengthOf } from "../../lib/geometry.js";
import { decide } from "../../lib/log.js";
import { showPage } from "../../lib/page.js";
import { toolButtons } from "../../lib/pen.js";
import { Stage } from "../../lib/stage.js";
import { MEDIA, SIDES, t, told, wordFor } from "../../lib/words.js";
import { edgeTools, saveLines } from "./edge-tools.js";
import { edit, mergeWith, rename, setAliases, split } from "./edits.js";

const SCALE_SOURCES = [
  ["assumed", t("The scale is only assumed.")],
  ["tag", t("The scale is the file's own.")],
  ["page", t("The scale is the file's own.")],
];

export async function show(root, { scan: key }, view) {
  const stage = new Stage(t("Scan"));
  const lines = svg("g");
  const sides = h("nav", { class: "picks sides", "aria-label": t("Sides") });
  const panel = h("aside", { class: "panel" });
  const fetchScan = latest(() => get(`scans/${encodeURIComponent(key)}`));
  let scan;

  async function refresh() {
    scan = await fetchScan();
    showPage(stage, scan);
    fill(
      lines,
      scan.rings_px.map((points) => svg("polygon", { points, class: "outline" })),
      scan.rim_px.map((points) => svg("polyline", { points, class: "rim" })),
    );
    fill(
      sides,
      scan.scans.map((one) =>
        h(
          "a",
          { href: linkTo("fragment", { scan: one.key }), "aria-current": one.key === key },
          thumbnailOf(one),
          h("span", wordFor(one.side ? SIDES : MEDIA, one.side || one.medium)),
        ),
      ),
    );
    fill(panel, identity(scan), description(scan), edges(scan), relations(scan), record(scan));
  }

  stage.world.append(lines);
  await refresh();
  const go = (label, name, query) => button(label, () => (location = linkTo(name, query())));
  const bar = h(
    "div",
    { class: "bar" },
    h("a", { href: "#/collection", class: "back" }, `← ${t("Collection")}`),
    toolButtons(
      stage,
      edgeTools(stage, () => scan),
    ),
    h(
      "span",
      { class: "row push" },
      go(t("Find partners"), "review", () => ({ fragment: scan.fragment })),
      go(t("Put on the light table"), "table", () => ({ add: key })),
      go(t("Read its signs"), "signs", () => ({ scan: key })),
    ),
  );
  fill(root, bar, h("div", { class: "columns" }, sides, stage.element, panel));
  view.refresh = refresh;
}

function identity(scan) {
  return h(
    "section",
    h("h2", scan.fragment),
    scan.aliases.length && quiet(`= ${scan.aliases.join(" = ")}`),
    h(
      "div",
      { class: "row links" },
      button(t("Rename"), () => rename(scan)),
      button(t("Aliases"), () => setAliases(scan)),
      button(t("Merge"), () => mergeWith(scan)),
    ),
  );
}

function description(scan) {
  const set = (name, read = String) => ({
    "data-focus": name,
    onchange: ({ target }) => edit("describe", { scans: [scan.key], [name]: read(target.value) }),
  });
  const remove = async () => {
    await decide("POST", "fragments/remove", { names: [scan.key] });
    location = "#/collection";
  };
  const source = SCALE_SOURCES.find(([name]) => name === scan.dpi_source);
  return section(
    t("This scan"),
    row(
      field(t("Side"), select(SIDES, scan.side, set("side"))),
      field(t("Medium"), select(MEDIA, scan.medium, set("medium"))),
    ),
    field(
      t("Resolution (dpi)"),
      h("input", { type: "number", step: "any", value: scan.dpi, ...set("dpi", Number) }),
    ),
    source && quiet(source[1]),
    h(
      "div",
      { class: "row links" },
      scan.scans.length > 1 && button(t("Split off"), () => split(scan)),
      button(t("Remove"), remove),
    ),
  );
}

function edges(scan) {
  const mm = 25.4 / scan.dpi;
  const entry = (kind, all, words, removable) => (line, at) =>
    h(
      "li",
      { class: kind },
      h("span", words(line)),
      removable &&
        button("×", () => saveLines(scan, kind, all.toSpliced(at, 1)), {
          class: "plain",
          "aria-label": `${t("Remove")}: ${words(line)}`,
        }),
    );
  const size = (ring) => {
    const [x1, y1, x2, y2] = boxOf(ring).map((edge) => edge * mm);
    return `${(x2 - x1).toFixed(1)} × ${(y2 - y1).toFixed(1)} mm, ${Math.round(areaOf(ring) * mm * mm)} mm²`;
  };
  const rim = (line) => t("Natural rim, {length} mm", { length: Math.round(lengthOf(line) * mm) });
  return section(
    t("Outline"),
    (scan.doubt || !scan.rings_px.length) &&
      h("p", { class: "doubt" }, told(scan.doubt || "no piece was found")),
    h(
      "ul",
      { class: "legend" },
      scan.rings_px.map(entry("outline", scan.rings_px, size, scan.rings_px.length > 1)),
      scan.rim_px.map(entry("rim", scan.rim_px, rim, true)),
    ),
    scan.versions.outline && button(t("Restore the found outline"), () => saveLines(scan, "outline", null)),
  );
}

function relations({ joined, duplicates }) {
  const link = (scan) => h("a", { href: linkTo("fragment", { scan: scan.key }) }, scan.fragment);
  return [
    [t("Joined with"), joined],
    [t("Duplicates"), duplicates],
  ].map(([title, scans]) => scans.length && section(title, row(scans.map(link))));
}

const record = (scan) =>
  section(
    t("Details"),
    facts([
      [t("File"), scan.file_name],
      scan.book && [t("Book"), scan.book],
      ...Object.entries(scan.metadata),
    ]),
  );
