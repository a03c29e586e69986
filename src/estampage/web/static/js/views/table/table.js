// The light table: pieces at their true relative scale.

import { get, remember } from "../../lib/api.js";
import { button, fill, h, select, svg } from "../../lib/dom.js";
import { between, distance } from "../../lib/geometry.js";
import { runJob } from "../../lib/jobs.js";
import { decide } from "../../lib/log.js";
import { say } from "../../lib/notices.js";
import { toolButtons } from "../../lib/pen.js";
import { picker } from "../../lib/picker.js";
import { Scene, idOf } from "../../lib/scene.js";
import { Stage, pinned } from "../../lib/stage.js";
import { t } from "../../lib/words.js";
import { exportPlate, record, showKeys } from "./dialogs.js";
import { TableDocument, saved } from "./document.js";
import { Handling } from "./handling.js";
import { tablePanel } from "./panel.js";
import { Partners } from "./partners.js";

const STATUSES = { saved: t("Saved"), unsaved: t("Saving…"), failed: t("Not saved") };
let warmed = false;

function measuring(stage) {
  const layer = svg("g");
  const preview = (ends) => svg("g", { class: "measure" },
    svg("polyline", { points: ends, class: "stroke" }),
    ends.map((end) => pinned(end, svg("circle", { r: 3 }))),
    pinned(between(...ends), svg("text", { y: -14, "text-anchor": "middle" }, `${distance(...ends).toFixed(1)} mm`)));
  stage.world.append(layer);
  const tool = { label: t("Measure"), key: "M", hint: t("Mark two points."), stays: true, preview, done: (ends) => fill(layer, preview(ends)) };
  return { tool, clear: () => fill(layer) };
}

export async function show(root, { id, add, name, lay }) {
  let table, others;
  const stage = new Stage(t("Light table"));
  const scene = new Scene(stage);
  const handling = new Handling(stage, scene, () => table);
  const [partners, ruler, panel] = [new Partners(scene, handling), measuring(stage), tablePanel(scene, handling)];
  const [commands, chooser, status] = [h("span", { class: "row grow" }), h("div", { class: "row" }), h("small", { role: "status" })];
  const rename = () => ((table.content.name = title.value.trim() || t("Untitled")), table.commit());
  const title = h("input", { class: "title", "aria-label": t("Name of the table"), maxlength: 200, onchange: rename });
  const empty = h("p", { class: "invitation" }, t("Pick pieces from the column on the left."));

  async function draw() {
    await scene.load([...table.content.pieces, ...partners.ghosts], table.content);
    const [{ pieces, turned, inverted, contrast }, { ghosts }] = [table.content, partners];
    const laid = pieces.filter((piece) => !ghosts.some((ghost) => idOf(ghost) === idOf(piece)));
    scene.show([...laid, ...ghosts], { turned, classOf: (piece) => (piece.ghost ? "ghost" : handling.ids.has(idOf(piece)) ? "selected" : "") });
    stage.element.classList.toggle("inverted", inverted);
    stage.element.style.setProperty("--look", inverted || contrast !== 1 ? `invert(${Number(inverted)}) contrast(${contrast})` : "none");
    empty.hidden = pieces.length > 0;
    handling.drawHandle();
    partners.draw();
    panel.draw();
    drawCommands();
  }

  function drawCommands() {
    const { selected, pieces } = handling;
    const several = selected.length > 1 ? selected : pieces;
    fill(
      commands,
      button(t("Snap"), () => handling.snap(), { key: "S", disabled: !selected.length || selected.length === pieces.length }),
      button(t("Undo"), () => table.undo(), { key: "Control+Z", class: "plain", disabled: !table.past.length }),
      button(t("Redo"), () => table.redo(), { key: "Control+Shift+Z", class: "plain", disabled: !table.future.length }),
      button(t("Keys"), showKeys, { class: "plain" }),
      button(t("Export"), () => exportPlate(table, several), { class: "push", disabled: !pieces.length }),
      button(t("Record as a join"), () => record(table, several), { class: "primary", disabled: pieces.length < 2 }),
    );
  }

  function drawSaving(own) {
    if (own !== table || !root.isConnected) return;
    remember("table", { id: table.id });
    status.textContent = table.id || table.status !== "saved" ? STATUSES[table.status] : "";
    if (document.activeElement !== title) title.value = table.content.name;
    const options = others.filter((other) => other.id !== table.id).map((other) => [other.id, other.name]);
    const remove = async () => (await table.save(), await decide("DELETE", `tables/${table.id}`), open());
    fill(
      chooser,
      select([["", t("Open…")], ...options], "", { "aria-label": t("Open a table"), disabled: !options.length, onchange: ({ target }) => open(target.value) }),
      button(t("New"), () => open(null, t("Untitled"))),
      button(t("Delete"), remove, { disabled: !table.id }),
    );
  }

  /** Open a saved table, a new one with this name, or else the one that was saved last. */
  async function open(wanted, newName) {
    await (table?.save() ?? saved);
    others = await get("tables");
    const found = !newName && (others.find((other) => other.id === wanted) ?? others[0]);
    const content = found ? await get(`tables/${found.id}`) : { name: newName ?? t("Untitled"), pieces: [] };
    const pieces = await scene.loadable(content.pieces);
    if (pieces.length < content.pieces.length) say(t("Some of this table's pieces are no longer in the collection."));
    table = new TableDocument({ ...content, pieces }, draw, drawSaving);
    drawSaving(table);
    await partners.close();
    stage.fit();
  }

  /** Lay down each list of pieces as one, wherever there is room, and select the last. */
  async function put(lists) {
    await scene.load(lists.flat());
    for (const list of lists) {
      const fresh = list.filter((piece) => !handling.pieces.some((laid) => idOf(laid) === idOf(piece)));
      if (fresh.length) handling.makeRoomFor(fresh);
      table.content.pieces.push(...fresh);
      handling.ids = new Set(list.map(idOf));
    }
    await table.commit();
    if (stage.fitted || handling.pieces.length === lists.flat().length || !stage.shows(scene.boxOf(handling.selected))) stage.fit();
  }

  const putScans = async (keys) => put(await Promise.all(keys.map((key) => get(`scans/${encodeURIComponent(key)}/group`))));
  const tools = toolButtons(stage, [{ label: t("Move"), key: "V", taken: ruler.clear }, partners.tool, ruler.tool]);
  const side = h("aside", { class: "panel" }, h("section", {}, h("div", { class: "row" }, title, status), chooser), partners.element, panel.sections);
  stage.element.append(empty);
  fill(root, h("div", { class: "bar" }, tools, commands),
    h("div", { class: "columns" }, picker(t("Find a piece"), (scan) => putScans([scan.key])).element, stage.element, side));

  await open(id, name);
  const given = lay ? JSON.parse(lay) : [];
  if (given[0]?.pose) await put([given]);
  else if (lay || add) await putScans(lay ? given.map((piece) => piece.scan) : add.split(","));
  stage.surface.focus();
  if (!warmed) runJob("edges/prepare");
  warmed = true;

  const save = () => table.save();
  addEventListener("pagehide", save);
  return {
    refresh: async () => ((others = await get("tables")), drawSaving(table)),
    leave: () => (removeEventListener("pagehide", save), save()),
  };
}
