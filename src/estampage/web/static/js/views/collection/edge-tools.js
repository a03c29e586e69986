// Correcting an outline, marking natural rim, and reading the scale off a ruler.

import { checkbox, field, h, svg } from "../../lib/dom.js";
import { arcsOf, densified, gapTo, least } from "../../lib/geometry.js";
import { decide } from "../../lib/log.js";
import { ask } from "../../lib/notices.js";
import { t } from "../../lib/words.js";
import { edit } from "./edits.js";

/** Change a scan's "outline" or "rim". */
export const editEdge = (scan, method, kind, body) =>
  decide(method, `scans/${scan.key}/${kind}`, body, { shown: scan });

/** Ask how far apart two points of a scan are, and set its scale by that. */
export function askLength(scan, [start, end], value = "") {
  const others =
    scan.medium === "photograph"
      ? t("Apply to the photographs of {book} that have no scale of their own", scan)
      : t("Apply to all scans of {book}", scan);
  const content = [
    field(
      t("Distance between the two points (mm)"),
      h("input", { name: "mm", type: "number", step: "any", min: 0, required: true, value }),
    ),
    scan.book && checkbox(others, { name: "whole" }),
  ];
  const submit = ({ mm, whole }) =>
    edit(
      "describe",
      {
        scans: [scan.key],
        book: whole ? scan.book : "",
        ruler: { start_px: start, end_px: end, length_mm: Number(mm) },
      },
      scan,
    );
  ask(t("Set the scale"), content, { confirm: t("Save"), submit, subject: scan.key, lengthy: true });
}

/** The tools for a stage that shows the scan `current()`. `draw` shows a change ahead of the server. */
export function edgeTools(stage, current, draw) {
  const rings = () => current().rings_px.map((ring) => densified(ring, 0.5 / stage.mmPerUnit));
  const stretch = ([from, to]) =>
    rings().length
      ? arcsOf(
          least(rings(), (ring) => gapTo(ring, from)),
          from,
          to,
        )[0]
      : [];
  const line = (points, kind = "stroke") => svg("polyline", { points, class: kind });
  return [
    { label: t("Look"), key: "V" },
    {
      label: t("Correct outline"),
      key: "O",
      hint: t("Draw the true edge from one point of the outline to another, or all round a piece or a hole."),
      free: true,
      stays: true,
      preview: line,
      done(stroke) {
        const pending = stage.world.appendChild(line(stroke));
        return editEdge(current(), "POST", "outline", { stroke_px: stroke }).finally(() => pending.remove());
      },
    },
    {
      label: t("Mark rim"),
      key: "R",
      hint: t("Mark both ends of a stretch of natural rim. It will join nothing."),
      stays: true,
      preview: (ends) => line(stretch(ends), "rim"),
      done(ends) {
        current().rim_px.push(stretch(ends));
        draw();
        return editEdge(current(), "PUT", "rim", { lines_px: [...current().rim_px] });
      },
    },
    {
      label: t("Scale from ruler"),
      key: "M",
      hint: t("Mark two points on the ruler."),
      preview: line,
      done: (ends) => askLength(current(), ends),
    },
  ];
}
