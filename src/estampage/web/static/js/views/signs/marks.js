// The signs and inscriptions drawn over a scan: selecting, moving and reshaping them.

import { fill, svg } from "../../lib/dom.js";
import { between, boxOf, centreOf, cornersOf } from "../../lib/geometry.js";
import { hold } from "../../lib/saving.js";
import { ARROWS, pinned } from "../../lib/stage.js";

const SAVE_NUDGES_AFTER_MS = 400;
const MOST_HANDLES = 24;

const isBox = (polygon) => polygon.length === 4 && String(polygon) === String(cornersOf(boxOf(polygon)));

const shifted = (polygon, [dx, dy]) => polygon.map(([x, y]) => [x + dx, y + dy]);

/** A box stays a box when a corner is pulled. */
const reshaped = (polygon, corner, point) =>
  isBox(polygon) ? cornersOf(boxOf([point, polygon[(corner + 2) % 4]])) : polygon.with(corner, point);

/** Steps of the golden angle keep the inscriptions that follow each other far apart in hue. */
export const hueOf = (number) => ({ "--hue": (40 + 137.5 * number) % 360 });

/** The path of an inscription's signs: its number at the start, and an arrow into each later sign. */
export function pathThrough(signs, number) {
  const boxes = signs.map((sign) => boxOf(sign.polygon_px));
  const points = boxes.map(centreOf);
  const arrow = (point, at) => {
    const degrees = (Math.atan2(point[1] - points[at][1], point[0] - points[at][0]) * 180) / Math.PI;
    return pinned(
      between(points[at], point),
      svg("path", { d: "M-4-4L4 0-4 4Z", transform: `rotate(${degrees})` }),
    );
  };
  const start =
    number &&
    pinned(
      [points[0][0], boxes[0][1]],
      svg("circle", { r: 8, cy: -8 }),
      svg("text", { y: -8 }, String(number)),
    );
  return svg("g", { class: "path" }, svg("polyline", { points }), points.slice(1).map(arrow), start);
}

/** `choose(sign)` and `save(sign)` are the view's. Gives the function that draws the inscriptions. */
export function signMarks(stage, { choose, save }) {
  const layer = svg("g", { class: "marks" });
  let inscriptions = [];
  let selected = null;
  let nudging = null;
  stage.world.append(layer);

  function draw() {
    const corner = (point, number) => pinned(point, svg("circle", { r: 4.5, "data-corner": number }));
    const mark = (sign) =>
      svg(
        "g",
        {
          "data-sign": sign.id,
          class: `sign ${sign.confirmed ? "confirmed" : ""} ${sign === selected ? "selected" : ""}`,
        },
        svg("polygon", { points: sign.polygon_px }),
        sign === selected && sign.polygon_px.length <= MOST_HANDLES && sign.polygon_px.map(corner),
      );
    const inscription = ({ signs, is_crack_note: isApart }, at) =>
      svg(
        "g",
        { style: hueOf(at), class: `inscription ${signs.includes(selected) ? "current" : ""}` },
        !isApart && pathThrough(signs, at + 1),
        signs.map(mark),
      );
    fill(layer, inscriptions.map(inscription));
  }

  /** Nothing is redrawn from the server while a sign is being moved. */
  function moving(sign) {
    const release = hold();
    return (hasMoved = true) => {
      if (hasMoved) save(sign);
      release();
    };
  }

  stage.onbackground = () => choose(null);
  stage.onpress = (start, { target }) => {
    const id = target.closest("[data-sign]")?.dataset.sign;
    const sign = inscriptions.flatMap(({ signs }) => signs).find((one) => one.id === id);
    const corner = target.dataset.corner;
    if (!sign) return null;
    const before = sign.polygon_px;
    if (sign !== selected) choose(sign);
    return {
      move(point) {
        sign.polygon_px = corner
          ? reshaped(before, Number(corner), point)
          : shifted(before, [point[0] - start[0], point[1] - start[1]]);
        draw();
      },
      end: moving(sign),
    };
  };
  stage.onkey = ({ key, shiftKey }) => {
    const sign = selected;
    if (!sign || !(key in ARROWS)) return false;
    const step = stage.step(ARROWS[key], Math.max(1, 2 / stage.scale));
    const canResize = shiftKey && isBox(sign.polygon_px);
    sign.polygon_px = canResize
      ? reshaped(sign.polygon_px, 2, shifted(sign.polygon_px, step)[2])
      : shifted(sign.polygon_px, step);
    draw();
    if (nudging?.sign === sign) clearTimeout(nudging.timer);
    else nudging = { sign, end: moving(sign) };
    const own = nudging;
    own.timer = setTimeout(() => {
      if (nudging === own) nudging = null;
      own.end();
    }, SAVE_NUDGES_AFTER_MS);
    return true;
  };
  return (all, chosen) => {
    inscriptions = all;
    selected = chosen;
    draw();
  };
}
