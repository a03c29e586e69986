// Correcting an outline, marking natural rim, and reading the scale off a ruler.

import { Refusal } from "../../lib/api.js";
import { checkbox, field, h, svg } from "../../lib/dom.js";
import { arcsOf, areaOf, densified, distance, gapTo, least, lengthOf } from "../../lib/geometry.js";
import { announceChange, decide } from "../../lib/log.js";
import { ask } from "../../lib/notices.js";
import { t } from "../../lib/words.js";
import { edit } from "./edits.js";

const REACH_PX = 24;

/** Replace all the lines of one `kind`, "outline" or "rim". */
export const saveLines = (scan, kind, lines) =>
  decide("PUT", `scans/${scan.key}/${kind}`, { lines_px: lines, version: scan.versions[kind] }).finally(
    announceChange,
  );

/** The outlines after a stroke. One from edge to edge redraws that stretch; a loop is an outline of its own. */
function redrawn(rings, stroke, reach) {
  const ends = [stroke[0], stroke.at(-1)];
  const isLoop = stroke.length > 2 && distance(...ends) < lengthOf(stroke) / 3;
  const ring = rings.find((one) => ends.every((end) => gapTo(one, end) < reach));
  if (ring && !(isLoop && areaOf(stroke) > areaOf(ring) / 2)) {
    const closings = arcsOf(ring, ends[1], ends[0]).map((arc) => [...stroke, ...arc]);
    return rings.map((one) => (one === ring ? least(closings, (closed) => -areaOf(closed)) : one));
  }
  if (!isLoop) throw new Refusal(t("Start and end on the outline, or draw all the way round a piece."));
  const loop = new Path2D(`M${stroke.join("L")}Z`);
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  const meets = (one) => {
    const old = new Path2D(`M${one.join("L")}Z`);
    return (
      one.some((point) => context.isPointInPath(loop, ...point)) || context.isPointInPath(old, ...stroke[0])
    );
  };
  return [...rings.filter((one) => !meets(one)), stroke].sort((a, b) => areaOf(b) - areaOf(a));
}

function askLength(scan, [start, end]) {
  const content = [
    field(
      t("Distance between the two points (mm)"),
      h("input", { name: "mm", type: "number", step: "any", min: 0, required: true }),
    ),
    scan.book && checkbox(t("Apply to all scans of {book}", scan), { name: "whole" }),
  ];
  const submit = ({ mm, whole }) =>
    void edit("describe", {
      scans: [scan.key],
      book: whole ? scan.book : "",
      ruler: { start_px: start, end_px: end, length_mm: Number(mm) },
    });
  ask(t("Set the scale"), content, { confirm: t("Save"), submit });
}

/** The tools for a stage that shows the scan `current()`. */
export function edgeTools(stage, current) {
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
      hint: t("Draw the true edge from one point of the outline to another, or all round a piece."),
      free: true,
      stays: true,
      preview: line,
      done: async (stroke) =>
        saveLines(current(), "outline", redrawn(rings(), stroke, REACH_PX / stage.scale)),
    },
    {
      label: t("Mark rim"),
      key: "R",
      hint: t("Mark both ends of a stretch of natural rim. It will join nothing."),
      stays: true,
      preview: (ends) => line(stretch(ends), "rim"),
      done: (ends) => saveLines(current(), "rim", [...current().rim_px, stretch(ends)]),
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
