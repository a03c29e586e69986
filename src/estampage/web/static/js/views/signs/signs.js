// Reading a scan, sign by sign.

import { Refusal, Silence, get } from "../../lib/api.js";
import { refreshed } from "../../lib/changes.js";
import { blank, button, fill, h, svg } from "../../lib/dom.js";
import { boxOf, centreOf, cornersOf, isInBox } from "../../lib/geometry.js";
import { runJob } from "../../lib/jobs.js";
import { decide } from "../../lib/log.js";
import { showReport } from "../../lib/notices.js";
import { showPage } from "../../lib/page.js";
import { toolButtons } from "../../lib/pen.js";
import { picker } from "../../lib/picker.js";
import { afterSaving } from "../../lib/saving.js";
import { Stage } from "../../lib/stage.js";
import { t } from "../../lib/words.js";
import { catalogueName, chooseCatalogue } from "./catalogue.js";
import { pathThrough, signMarks } from "./marks.js";
import { occurrencePanel } from "./occurrences.js";
import { signPanel } from "./reading.js";
import { textStrip } from "./texts.js";

/** `scan` is a scan's key, or any name of a fragment or of one side. */
export async function show(root, { scan: asked, sign: chosenId }, visit) {
  const stage = new Stage(t("Scan"), { margin: 24 });
  const scans = picker(t("Find a scan"), (scan) => {
    key = scan.key;
    chosenId = null;
    stage.surface.focus();
    return refresh();
  });
  const title = h("h2");
  const commands = h("span", { class: "row grow" });
  const read = afterSaving(() => get(`scans/${encodeURIComponent(key)}/signs`));
  let key = asked ?? visit.last.scan;
  let page;

  const allSigns = () => page.inscriptions.flatMap(({ signs }) => signs);
  const edit = (method, path, body, shown) =>
    decide(method, `scans/${page.scan.key}/${path}`, body, { shown }).finally(refreshed);
  const actions = {
    choose(sign) {
      chosenId = sign?.id;
      draw();
      if (sign) reveal(sign);
    },
    save: (sign) => edit("PUT", `signs/${sign.id}/polygon`, { polygon_px: sign.polygon_px }, sign),
    confirm: (sign, label) => edit("PUT", `signs/${sign.id}/label`, { label }, sign),
    remove(sign) {
      actions.choose(null);
      return edit("POST", `signs/${sign.id}/delete`, {}, sign);
    },
    reorder: (sign, how) => edit("POST", `signs/${sign.id}/order/${how}`),
    transcribe: (lines) => edit("PUT", "transcription", { lines }, page.typed),
  };
  const drawMarks = signMarks(stage, actions);
  const occurrences = occurrencePanel();
  const parts = [textStrip(actions), signPanel(actions), occurrences];

  function reveal(sign) {
    const box = boxOf(sign.polygon_px);
    if (stage.size && !stage.shows(box)) stage.pan(centreOf(box).map((at, axis) => at - stage.centre[axis]));
  }

  async function refresh() {
    page = await read();
    key = page.scan.key;
    scans.mark(key);
    const { bone_px: bone, box_px: whole } = page.scan;
    showPage(
      stage,
      page.scan,
      boxOf([...cornersOf(bone ?? whole), ...allSigns().flatMap((sign) => sign.polygon_px)]),
    );
    draw();
  }

  function draw() {
    const signs = allSigns();
    const sign = signs.find(({ id }) => id === chosenId);
    const step = (label, by, shortcut) => {
      const other = sign ? signs[signs.indexOf(sign) + by] : by > 0 && signs[0];
      return button(label, () => actions.choose(other), { key: shortcut, class: "plain", disabled: !other });
    };
    visit.remember({ scan: page.scan.key, sign: sign?.id });
    drawMarks(page.inscriptions, sign);
    for (const part of parts) part.draw(page, sign);
    fill(title, page.scan.label);
    fill(
      commands,
      step(t("Previous"), -1, "K"),
      step(t("Next"), 1, "J"),
      button(catalogueName(page.choice), () => chooseCatalogue(page), {
        class: "push choice",
        title: t("How signs are read"),
      }),
      button(t("Read all scans"), () => findSigns("")),
      button(t("Find signs"), () => findSigns(page.scan.key), { class: "primary" }),
    );
  }

  const findSigns = async (scan) =>
    showReport(t("Signs"), await runJob("signs/read", { scan }));

  const drawing = (label, shortcut, hint, shape, free) => ({
    label,
    key: shortcut,
    hint,
    free,
    preview: (points) => svg("polygon", { class: "stroke", points: shape(points) }),
    async done(points) {
      const pending = stage.world.appendChild(svg("polygon", { class: "stroke", points: shape(points) }));
      const { sign } = await edit("POST", "signs", { polygon_px: shape(points) }).finally(() =>
        pending.remove(),
      );
      chosenId = sign;
      draw();
    },
  });
  const passed = (points) => [
    ...new Set(
      points.flatMap((point) => allSigns().find((sign) => isInBox(boxOf(sign.polygon_px), point)) ?? []),
    ),
  ];
  const grouping = {
    label: t("Inscription"),
    key: "G",
    hint: t("Drag through the signs of one inscription as they are read, or click them and press Enter."),
    free: true,
    preview: (points) =>
      svg(
        "g",
        { class: "marks" },
        svg("g", { class: "inscription current" }, passed(points).length && pathThrough(passed(points))),
      ),
    async done(points) {
      if (passed(points).length)
        await edit("POST", "inscriptions", { signs: passed(points).map(({ id }) => id) });
    },
  };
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
    grouping,
  ]);

  // The scan that was open last may have been removed since.
  const isGone = (error) =>
    asked || error instanceof Silence || !(error instanceof Refusal) ? Promise.reject(error) : true;
  if (!key || (await refresh().catch(isGone))) {
    key = (await scans.first)?.key;
    if (!key) {
      visit.refresh = () => show(root, {}, visit);
      return fill(root, blank(t("This collection is empty"), t("Add scans in the collection first.")));
    }
    await refresh();
  }
  const [strip, ...panel] = parts.map(({ element }) => element);
  fill(
    root,
    h("div", { class: "bar" }, tools, commands),
    h(
      "div",
      { class: "columns" },
      scans.element,
      h("div", { class: "middle" }, stage.element, strip),
      h("aside", { class: "panel" }, title, panel),
    ),
  );
  scans.mark(key);
  visit.refresh = () => Promise.all([refresh().then(occurrences.refresh), scans.refresh()]);
}
