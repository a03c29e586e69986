// The light table: pieces at their true relative scale.

import { Refusal, Silence, get } from "../../lib/api.js";
import { redraw } from "../../lib/changes.js";
import { button, fill, h, isTyping, svg } from "../../lib/dom.js";
import { between, distance } from "../../lib/geometry.js";
import { runJob } from "../../lib/jobs.js";
import { moves } from "../../lib/log.js";
import { say } from "../../lib/notices.js";
import { toolButtons } from "../../lib/pen.js";
import { picker } from "../../lib/picker.js";
import { Scene, idOf } from "../../lib/scene.js";
import { setup } from "../../lib/setup.js";
import { Stage, pinned } from "../../lib/stage.js";
import { t } from "../../lib/words.js";
import { exportPieces } from "../export.js";
import { record, showKeys } from "./dialogs.js";
import { TableDocument, listTables } from "./document.js";
import { Handling } from "./handling.js";
import { heading, tablePanel } from "./panel.js";
import { Partners } from "./partners.js";
import { Seams } from "./seams.js";

let warmed = false;

function measuring(stage) {
  const layer = svg("g");
  const preview = (ends) =>
    svg(
      "g",
      { class: "measure" },
      svg("polyline", { points: ends, class: "stroke" }),
      ends.map((end) => pinned(end, svg("circle", { r: 3 }))),
      pinned(
        between(...ends),
        svg("text", { y: -14, "text-anchor": "middle" }, `${distance(...ends).toFixed(1)} mm`),
      ),
    );
  stage.world.append(layer);
  const tool = {
    label: t("Measure"),
    key: "M",
    hint: t("Mark two points."),
    stays: true,
    preview,
    done: (ends) => fill(layer, preview(ends)),
  };
  return { tool, clear: () => fill(layer) };
}

/**
 * Opens the table `id`, a new one called `name`, or the last; then `add`s scans, or `lay`s pieces, on it.
 * `half` is the place of a sign on the added scan, in millimetres, whose other half is then looked for.
 * `tool` is the key of a tool to take up, and `working_set` restricts its partners.
 */
export async function show(root, { id, name, add, half, tool, working_set, lay = "[]" }, visit) {
  const stage = new Stage(t("Light table"));
  const scene = new Scene(stage);
  const tables = await listTables();
  const found = !name && (tables.find((one) => one.id === id) ?? tables[0]);
  const stored = found ? await get(`tables/${found.id}`) : { name: name ?? t("Untitled"), pieces: [] };
  const present = await scene.loadable(stored.pieces);
  const absent = stored.pieces.filter((piece) => !present.includes(piece));
  if (absent.length) say(t("Some of this table's pieces are no longer in the collection."));

  const onsave = () => {
    if (table.version) visit.remember({ id: table.id });
    head.draw();
  };
  const hooks = { onchange: draw, onsave, onreturn: setAbsentAside };
  const table = new TableDocument({ ...stored, pieces: present }, absent, hooks);
  const handling = new Handling(stage, scene, table);
  const head = heading(table);
  const partners = new Partners(scene, handling, working_set);
  const ruler = measuring(stage);
  const seams = new Seams(scene, handling);
  const panel = tablePanel(scene, handling, seams);
  const commands = h("span", { class: "row grow" });
  const empty = h("p", { class: "invitation" }, t("Pick pieces from the column on the left."));

  async function draw() {
    await scene.load([...table.content.pieces, ...partners.ghosts], table.content);
    const { pieces, turned, inverted, contrast } = table.content;
    const { ghosts } = partners;
    const laid = pieces.filter((piece) => !ghosts.some((ghost) => idOf(ghost) === idOf(piece)));
    scene.show([...laid, ...ghosts], {
      turned,
      classOf: (piece) =>
        ghosts.includes(piece) ? "ghost" : handling.ids.has(idOf(piece)) ? "selected" : "",
    });
    stage.element.classList.toggle("inverted", inverted);
    stage.element.style.setProperty(
      "--look",
      inverted || contrast !== 1 ? `invert(${Number(inverted)}) contrast(${contrast})` : "none",
    );
    empty.hidden = pieces.length > 0;
    handling.drawHandle();
    partners.draw();
    panel.draw();
    drawCommands();
    seams.update();
  }

  /** What is recorded or exported: the selection with all that touches it, or else everything. */
  async function arrangement() {
    await seams.update();
    const touching = seams.reached(
      handling.selected,
      ({ lines, overlap_mm2: overlap }) => lines.length || overlap,
    );
    return handling.asDrawn(touching.length < 2 ? handling.pieces : touching);
  }

  /** Load the pieces. Those that are no longer in the collection are kept out of sight. */
  async function setAbsentAside() {
    const all = [...table.absent, ...handling.pieces];
    const loaded = await scene.loadable(all);
    const gone = all.filter((piece) => !loaded.includes(piece));
    table.content.pieces = [...table.absent, ...handling.pieces].filter((piece) => !gone.includes(piece));
    table.absent = gone;
    handling.followScales();
  }

  /** Take in what has changed in the collection: scans, their scales and outlines, and the record. */
  async function refresh() {
    const tables = await listTables();
    await table.catchUp(tables);
    head.list(tables);
    scene.expire();
    seams.expire();
    await setAbsentAside();
    await table.settle();
    await scans.refresh();
  }

  const lookAgain = (error) => redraw().finally(() => Promise.reject(error));

  function drawCommands() {
    const { selected, pieces } = handling;
    fill(
      commands,
      button(t("Snap"), () => handling.snap(), {
        key: "S",
        disabled: !selected.length || selected.length === pieces.length,
      }),
      button(t("Keys"), showKeys, { class: "plain" }),
      button(t("Export"), async () => exportPieces(table.content.name, await arrangement()), {
        class: "push",
        disabled: !pieces.length,
      }),
      button(t("Record as a join"), async () => record(await arrangement()).catch(lookAgain), {
        class: "primary",
        disabled: pieces.length < 2,
      }),
    );
  }

  /** Lay down each list of pieces as one, and select the last. */
  async function put(lists, finish = () => table.commit()) {
    const before = handling.pieces.length;
    const count = setup.limits.pieces;
    if (new Set([...handling.pieces, ...table.absent, ...lists.flat()].map(idOf)).size > count) {
      throw new Refusal(t("A table holds {count} pieces at most.", { count }));
    }
    await scene.load(lists.flat());
    for (const list of lists) handling.add(list);
    await finish();
    if (stage.fitted || !before || !stage.shows(scene.boxOf(handling.selected))) stage.fit();
  }

  const groupsOf = (keys) => Promise.all(keys.map((key) => get(`scans/${encodeURIComponent(key)}/group`)));
  const scans = picker(t("Find a piece"), async ({ key }) => {
    stage.surface.focus();
    await put(await groupsOf([key]));
  });
  const tools = toolButtons(stage, [
    { label: t("Move"), key: "V", taken: ruler.clear },
    partners.tool,
    partners.halfSignTool,
    ruler.tool,
  ]);
  const side = h("aside", { class: "panel" }, head.element, partners.element, panel.sections);
  stage.element.append(empty);
  fill(
    root,
    h("div", { class: "bar" }, tools, commands),
    h("div", { class: "columns" }, scans.element, stage.element, side),
  );
  head.list(tables);
  onsave();

  const listening = new AbortController();
  const listen = (kind, hear) => addEventListener(kind, hear, { signal: listening.signal });
  listen("pagehide", () => table.save());
  listen("saving", head.draw);
  // The arrows and brackets move the selection wherever the keyboard is, unless they mean something there.
  listen("keydown", (event) => {
    const isTaken = isTyping(event) || event.target.closest("dialog, [type=range]") || event.defaultPrevented;
    if (!isTaken && ![" ", "Enter"].includes(event.key)) stage.takeKey(event);
  });
  handling.ondrag = (pieces) => seams.hideAround(pieces);
  visit.refresh = refresh;
  visit.leave = () => {
    listening.abort();
    moves.openTable = null;
    table.save();
  };
  if (!visit.isOpen) return listening.abort();
  moves.openTable = table;

  handling.followScales();
  const given = JSON.parse(lay);
  const lists = given[0]?.pose ? [given] : await groupsOf(given.map((piece) => piece.scan));
  await put(lists, () => {
    handling.ids.clear();
    return table.settle();
  });
  stage.fit();
  stage.surface.focus();
  [...tools.children].find((one) => tool && one.ariaKeyShortcuts === tool)?.click();
  if (add) {
    groupsOf(add.split(","))
      .then(put)
      .then(() => half && partners.findOtherHalf(add, half.split(",").map(Number)));
  }
  if (!warmed) runJob("edges/prepare").catch((error) => (warmed = !(error instanceof Silence)));
  warmed = true;
}
