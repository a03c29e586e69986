// One fragment: its sides, and one scan to look at and correct.

import { get, linkTo, thumbnailOf } from "../../lib/api.js";
import { blank, button, facts, field, fill, h, quiet, row, section, select, svg } from "../../lib/dom.js";
import { areaOf, boxOf, lengthOf } from "../../lib/geometry.js";
import { showPage } from "../../lib/page.js";
import { toolButtons } from "../../lib/pen.js";
import { answerList } from "../../lib/properties.js";
import { afterSaving } from "../../lib/saving.js";
import { Stage } from "../../lib/stage.js";
import { Typing } from "../../lib/state.js";
import { MEDIA, SIDES, t, viewName, wordFor } from "../../lib/words.js";
import { askLength, edgeTools, editEdge } from "./edge-tools.js";
import { exportPieces } from "../export.js";
import { edit, mergeInto, mergeWith, numberForm, rename, restore, setAliases, split } from "./edits.js";
import { shellSection } from "./shell.js";
import { sideSections } from "./sides.js";

/** `scan` is a scan's key, or any name of a fragment or of one side. */
export async function show(root, { scan: name }, visit) {
  const stage = new Stage(t("Scan"));
  const lines = svg("g");
  const sides = h("nav", { class: "picks sides", "aria-label": t("Sides") });
  const panel = h("aside", { class: "panel" });
  const columns = h("div", { class: "columns" }, sides, stage.element, panel);
  const read = afterSaving(() => get(`scans/${encodeURIComponent(scan?.key ?? name)}`));
  const description = describing(() => scan);
  const answers = h("section");
  const proposed = [];
  let scan, number, shell;

  async function refresh() {
    const now = await read();
    // A dialog that is open goes on with what is shown behind it.
    scan = Object.assign(now, { stated: now.stated && Object.assign(scan?.stated ?? {}, now.stated) });
    if (scan.removed) {
      const words = t("Its picture, and all that was decided about it, are kept.");
      const actions = [
        button(t("Back to the collection"), () => (location = "#/collection")),
        button(t("Restore"), () => restore([scan.key]), { class: "primary" }),
      ];
      return fill(root, blank(t("{label} has been removed", scan), words, actions));
    }
    get("classified/of", { fragment: now.key })
      .then((found) => now === scan && fill(answers, h("h3", t("What it is")), answerList(found, true)))
      .catch(() => {});
    if (!scan.scans.length) return fill(root, withoutPicture(scan, answers));
    fill(root, bar, columns);
    draw();
    const about = (what) => get(`scans/${now.key}/${what}`).catch(() => "");
    // The scale does not wait for the edges, which take longer.
    const scale = Promise.all([about("scale-doubt"), about("ruler")]);
    const edge = Promise.all([about("proposed-rim"), about("shell")]);
    const [doubt, ruler] = await scale;
    if (now !== scan) return;
    scan.ruler = ruler;
    description.doubt(doubt);
    if (scan.medium === "photograph") draw();
    const [found, placed] = await edge;
    if (now !== scan) return;
    shell = placed && shellSection(scan, placed);
    proposed.splice(0, Infinity, ...found);
    draw();
  }

  function draw() {
    const side = (one) =>
      h(
        "a",
        { href: linkTo("fragment", { scan: one.key }), "aria-current": one.key === scan.key },
        thumbnailOf(one),
        h("span", viewName(one, scan.scans) || wordFor(MEDIA, one.medium)),
      );
    showPage(stage, scan);
    fill(
      lines,
      allRings(scan).map((points) => svg("polygon", { points, class: "outline" })),
      proposed.map(({ line_px: points }) => svg("polyline", { points, class: "rim proposed" })),
      scan.rim_px.map((points) => svg("polyline", { points, class: "rim" })),
      scan.ruler && svg("polyline", { points: rulerEnds(scan), class: "rim ruler" }),
    );
    fill(sides, scan.scans.map(side));
    number = scan.number_doubt && (number || printedNumber(scan));
    fill(
      panel,
      identity(scan),
      number,
      sideSections(scan),
      answers,
      description.draw(),
      shell,
      edges(scan, proposed, draw),
      relations(scan),
      record(scan),
    );
  }

  stage.world.append(lines);
  const go = (label, view, query) => button(label, () => (location = linkTo(view, { [query]: scan.key })));
  const bar = h(
    "div",
    { class: "bar" },
    backLink(),
    toolButtons(
      stage,
      edgeTools(stage, () => scan, draw),
    ),
    h(
      "span",
      { class: "row push" },
      go(t("Hunt"), "hunt", "fragment"),
      go(t("Find partners"), "review", "fragment"),
      go(t("Put on the light table"), "table", "add"),
      go(t("Read its signs"), "signs", "scan"),
      go(t("Hand copy"), "copy", "scan"),
      button(t("Export"), () => exportPieces(scan.fragment, [{ scan: scan.key, pose: [0, 0, 0] }])),
    ),
  );
  visit.refresh = refresh;
  await refresh();
}

const backLink = () => h("a", { href: "#/collection", class: "back" }, `← ${t("Collection")}`);

const withoutPicture = (fragment, answers) => [
  h(
    "div",
    { class: "bar" },
    backLink(),
    button(t("Hunt"), () => (location = linkTo("hunt", { fragment: fragment.key })), { class: "push" }),
  ),
  h(
    "div",
    { class: "columns" },
    h(
      "div",
      { class: "wall grow" },
      blank(
        t("No picture yet"),
        t("Add a scan under this number, and it comes here."),
        button(t("Remove"), () => edit("remove", { names: [fragment.key] })),
      ),
    ),
    h("aside", { class: "panel" }, identity(fragment), sideSections(fragment), answers, record(fragment)),
  ),
];

const identity = (scan) =>
  h(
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

const printedNumber = (scan) =>
  section(
    t("Doubtful number"),
    h("img", { class: "surroundings", src: `api/scans/${scan.key}/surroundings`, alt: "" }),
    h("p", { class: "doubt" }, scan.number_doubt),
    numberForm(scan, scan.guess),
    scan.namesake &&
      h(
        "div",
        { class: "row links" },
        h("a", { href: linkTo("fragment", { scan: scan.namesake }) }, t("Look at {namesake}", scan)),
        button(t("Merge into {namesake}", scan), () => mergeInto(scan, scan.namesake)),
      ),
  );

/** The section on side, medium and scale. Its field for the resolution is never made anew. */
function describing(current) {
  const set = (changes) => edit("describe", { scans: [current().key], ...changes }, current());
  const dpi = new Typing(t("Resolution (dpi)"), {
    type: "number",
    step: "any",
    onchange: () => dpi.value && dpi.submit((typed) => set({ dpi: Number(typed) })),
    onkeydown: ({ key }) => key === "Escape" && dpi.discard(),
  });
  const resolution = field(t("Resolution (dpi)"), dpi.element);
  const element = h("section");
  let doubt = "";

  function draw() {
    const scan = current();
    const choice = (name, options) =>
      select(options, scan[name], {
        "data-focus": name,
        onchange: ({ target }) => set({ [name]: target.value }),
      });
    // Beside a ruler that is not used, "right" could mean either scale.
    const mayHaveOtherScale =
      scan.medium === "photograph" && (scan.ruler === undefined || scan.ruler?.is_used === false);
    const canConfirm = (doubt || scan.assumed) && !mayHaveOtherScale;
    dpi.show(`dpi ${scan.key}`, scan.dpi);
    return fill(
      element,
      h("h3", t("This scan")),
      row(field(t("Side"), choice("side", SIDES)), field(t("Medium"), choice("medium", MEDIA))),
      resolution,
      doubt && h("p", { class: "doubt callout" }, doubt),
      scan.ruler ? rulerReading(scan.ruler) : scan.scale_source && quiet(scan.scale_source),
      h(
        "div",
        { class: "row links" },
        canConfirm && button(t("The scale is right"), () => set({ dpi: scan.dpi })),
        scan.ruler?.is_used === false &&
          button(t("Use the ruler's scale, {dpi} dpi", scan.ruler), () => set({ dpi: scan.ruler.dpi })),
        scan.ruler && button(t("Give its length"), () => askLength(scan, rulerEnds(scan), scan.ruler.length_mm)),
      ),
      h(
        "div",
        { class: "row links" },
        scan.scans.length > 1 && button(t("Split off"), () => split(scan)),
        button(t("Remove this scan"), () => edit("remove", { names: [scan.key] })),
      ),
    );
  }

  return { draw, doubt: (words) => words !== doubt && ((doubt = words), draw()) };
}

const rulerEnds = ({ ruler }) => [ruler.start_px, ruler.end_px];

const rulerReading = (ruler) =>
  quiet(
    ruler.unit
      ? t("The marked stretch of the ruler was read as {length}.", ruler)
      : t("The ruler's unit could not be read. The marked stretch may be {length}.", ruler),
  );

const allRings = (scan) => [...scan.rings_px, ...scan.holes_px.flat()];

function edges(scan, proposed, draw) {
  const mm = scan.mm_per_px;
  const entry = (kind, words, remove) =>
    h(
      "li",
      { class: kind },
      h("span", words),
      remove && button("×", remove, { class: "plain", "aria-label": `${t("Remove")}: ${words}` }),
    );
  const without = (kind, at, lists) => () => {
    for (const list of lists) list.splice(at, 1);
    draw();
    const lines = kind === "rim" ? [...scan.rim_px] : allRings(scan);
    return editEdge(scan, "PUT", kind, { lines_px: lines.length ? lines : null });
  };
  const size = (ring) => {
    const [x1, y1, x2, y2] = boxOf(ring).map((edge) => edge * mm);
    return `${(x2 - x1).toFixed(1)} × ${(y2 - y1).toFixed(1)} mm, ${Math.round(areaOf(ring) * mm * mm)} mm²`;
  };
  const hole = (ring, at, holes) =>
    entry("outline", t("Hole, {size}", { size: size(ring) }), without("outline", at, [holes]));
  const outline = (ring, at, rings) => [
    entry("outline", size(ring), rings.length > 1 && without("outline", at, [rings, scan.holes_px])),
    scan.holes_px[at].map(hole),
  ];
  const rim = (line) => t("Natural rim, {length} mm", { length: Math.round(lengthOf(line) * mm) });
  const mark = (edges) => () => {
    scan.rim_px = [...scan.rim_px, ...edges.map((edge) => edge.line_px)];
    proposed.splice(0, Infinity, ...(edges.length ? proposed.filter((edge) => !edges.includes(edge)) : []));
    draw();
    return editEdge(scan, "PUT", "rim", { lines_px: scan.rim_px });
  };
  const proposal = (edge) => {
    const length = Math.round(lengthOf(edge.line_px) * mm);
    const words =
      edge.kind === "suture"
        ? t("A suture? {length} mm", { length })
        : t("Natural rim? {length} mm", { length });
    return h(
      "li",
      { class: "rim proposed" },
      h("span", words),
      button(t("Mark rim"), mark([edge]), { class: "plain" }),
    );
  };
  const put = (lines) => () => editEdge(scan, "PUT", "outline", { lines_px: lines });
  return section(
    t("Outline"),
    scan.doubt && h("p", { class: "doubt" }, scan.doubt),
    h(
      "ul",
      { class: "legend" },
      scan.rings_px.map(outline),
      scan.rim_px.map((line, at) => entry("rim", rim(line), without("rim", at, [scan.rim_px]))),
      proposed.map(proposal),
    ),
    h(
      "div",
      { class: "row links" },
      scan.doubt && scan.rings_px.length && button(t("The outline is right"), put(allRings(scan))),
      proposed.length && !scan.rim_px.length && button(t("It has no natural rim"), mark([])),
      scan.rim_decided &&
        !scan.rim_px.length &&
        button(t("Look for natural rim again"), () => editEdge(scan, "PUT", "rim", { lines_px: null })),
      scan.corrected && button(t("Restore the found outline"), put(null)),
    ),
  );
}

function relations({ joined, duplicates }) {
  const link = (scan) => h("a", { href: linkTo("fragment", { scan: scan.key }) }, scan.fragment);
  return [
    joined.length && section(t("Joined with"), row(joined.map(link))),
    duplicates.length && section(t("Duplicates"), row(duplicates.map(link))),
  ];
}

const record = (scan) =>
  section(
    t("Details"),
    facts([
      scan.file_name && [t("File"), scan.file_name],
      scan.book && [t("Book"), scan.book],
      scan.former_ids.length && [t("Formerly"), scan.former_ids.join(", ")],
      ...scan.metadata,
    ]),
  );
