// Reading a scan, sign by sign.

import { get, remember } from "../../lib/api.js";
import { blank, button, fill, h, latest, svg } from "../../lib/dom.js";
import { boxOf, cornersOf } from "../../lib/geometry.js";
import { runJob } from "../../lib/jobs.js";
import { announceChange, decide } from "../../lib/log.js";
import { showReport } from "../../lib/notices.js";
import { showPage } from "../../lib/page.js";
import { toolButtons } from "../../lib/pen.js";
import { picker } from "../../lib/picker.js";
import { Stage } from "../../lib/stage.js";
import { t } from "../../lib/words.js";
import { chooseCatalogue } from "./catalogue.js";
import { signMarks } from "./marks.js";
import { candidates, occurrences, transcription } from "./reading.js";

/** The scan that was open, for when the person comes back. */
let lastKey;

export async function show(root, { scan: key = lastKey, sign: chosenId }, view) {
  const stage = new Stage(t("Scan"));
  const scans = picker(t("Find a scan"), (scan) => {
    key = scan.key;
    chosenId = null;
    refresh();
  });
  const reading = h("div");
  const elsewhere = h("div");
  const commands = h("span", { class: "row grow" });
  const fetchSigns = latest(() => get(`scans/${encodeURIComponent(key)}/signs`));
  const fetchOccurrences = latest(async (sign) => sign && get(`${sign.path}/occurrences`));
  let page;

  const edit = (method, path, body) => decide(method, path, body).finally(refresh);
  const actions = {
    choose: (sign) => {
      chosenId = sign?.id;
      draw();
    },
    save: (sign) => edit("PUT", `${sign.path}/polygon`, sign),
    remove: (sign) => edit("DELETE", sign.path),
    reorder: (lines) => edit("PUT", `scans/${page.scan.key}/order`, { lines, version: page.order_version }),
  };
  const drawMarks = signMarks(stage, actions);

  async function refresh() {
    page = await fetchSigns();
    for (const sign of page.signs) sign.path = `scans/${key}/signs/${sign.id}`;
    lastKey = key;
    scans.mark(key);
    showPage(stage, page.scan);
    draw();
  }

  async function draw() {
    const sign = page.signs.find(({ id }) => id === chosenId);
    const confirm = (label) => edit("PUT", `${sign.path}/label`, { label, seen: sign.confirmed });
    const step = (label, by, shortcut) => {
      const other = sign ? page.signs[page.signs.indexOf(sign) + by] : by > 0 && page.signs[0];
      return button(label, () => actions.choose(other), { key: shortcut, class: "plain", disabled: !other });
    };
    remember("signs", { scan: key, sign: sign?.id });
    drawMarks(page.signs, sign);
    fill(
      reading,
      h("h2", page.scan.label),
      transcription(page, sign, actions),
      sign && candidates(page, sign, confirm),
    );
    fill(
      commands,
      step(t("Previous"), -1, "K"),
      step(t("Next"), 1, "J"),
      button(
        page.catalogue.name ? t("Catalogue: {name}", page.catalogue) : t("Choose a catalogue"),
        chooseCatalogue,
        { class: "push" },
      ),
      button(t("Read all scans"), () => read("")),
      button(t("Find signs"), () => read(key), { class: "primary" }),
    );
    fill(elsewhere);
    const found = await fetchOccurrences(sign);
    fill(elsewhere, found && occurrences(found, sign));
  }

  const read = async (scan) =>
    showReport(t("Signs"), await runJob("signs/read", { scan }).finally(announceChange));

  const drawing = (label, shortcut, hint, shape, free) => ({
    label,
    key: shortcut,
    hint,
    free,
    preview: (points) => svg("polygon", { class: "stroke", points: shape(points) }),
    async done(points) {
      chosenId = (await decide("POST", `scans/${page.scan.key}/signs`, { polygon_px: shape(points) })).sign;
      await refresh();
    },
  });
  const tools = toolButtons(stage, [
    { label: t("Select"), key: "V" },
    drawing(t("Box"), "B", t("Mark two opposite corners."), (ends) => cornersOf(boxOf(ends)), false),
    drawing(
      t("Polygon"),
      "P",
      t("Draw round the sign, or click its corners and press Enter."),
      (points) => points,
      true,
    ),
  ]);

  key ??= (await scans.first)?.key;
  if (!key) return fill(root, blank(t("This collection is empty"), t("Add scans in the collection first.")));
  fill(
    root,
    h("div", { class: "bar" }, tools, commands),
    h(
      "div",
      { class: "columns" },
      scans.element,
      stage.element,
      h("aside", { class: "panel" }, reading, elsewhere),
    ),
  );
  view.refresh = refresh;
  lastKey = undefined; // In case that scan has been removed.
  await refresh();
}
