// The signs drawn over a scan: selecting, moving and reshaping them.

import { fill, svg } from "../../lib/dom.js";
import { boxOf, cornersOf } from "../../lib/geometry.js";
import { ARROWS, pinned } from "../../lib/stage.js";

const SAVE_NUDGES_AFTER_MS = 400;
const MOST_HANDLES = 24;

const isBox = (polygon) => polygon.length === 4 && String(polygon) === String(cornersOf(boxOf(polygon)));

const shifted = (polygon, [dx, dy]) => polygon.map(([x, y]) => [x + dx, y + dy]);

/** A box stays a box when a corner is pulled. */
const reshaped = (polygon, corner, point) =>
  isBox(polygon) ? cornersOf(boxOf([point, polygon[(corner + 2) % 4]])) : polygon.with(corner, point);

/** `choose(sign)` and `save(sign)` are the view's. Gives the function that draws the signs. */
export function signMarks(stage, { choose, save }) {
  const layer = svg("g", { class: "signs" });
  let signs = [];
  let selected = null;
  stage.world.append(layer);

  function draw() {
    const mark = (sign, at) => {
      const [x1, y1] = boxOf(sign.polygon_px);
      const corner = (point, number) => pinned(point, svg("circle", { r: 4.5, "data-corner": number }));
      return svg(
        "g",
        {
          "data-at": at,
          class: `${sign.confirmed ? "confirmed" : ""} ${sign === selected ? "selected" : ""}`,
        },
        svg("polygon", { points: sign.polygon_px }),
        pinned([x1, y1], svg("text", { x: -5, y: 6, "text-anchor": "end" }, String(at + 1))),
        sign === selected && sign.polygon_px.length <= MOST_HANDLES && sign.polygon_px.map(corner),
      );
    };
    fill(layer, signs.map(mark));
  }

  stage.onbackground = () => choose(null);
  stage.onpress = (start, { target }) => {
    const sign = signs[target.closest("[data-at]")?.dataset.at];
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
      end: (moved) => moved && save(sign),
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
    clearTimeout(sign.saving);
    sign.saving = setTimeout(() => save(sign), SAVE_NUDGES_AFTER_MS);
    return true;
  };
  return (all, chosen) => {
    signs = all;
    selected = chosen;
    draw();
  };
}
