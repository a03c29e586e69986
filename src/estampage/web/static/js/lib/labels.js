// Setting the ids of pieces where they cover neither each other nor, if it can be helped, another piece.

import { boxOf, centreOf, least, sharedArea } from "./geometry.js";

const HEIGHT_PX = 16;
const GAP_PX = 6;
const WAYS = [
  [0, 1],
  [0, -1],
  [1, 0],
  [-1, 0],
  [1, 1],
  [-1, 1],
  [1, -1],
  [-1, -1],
];

/** Measuring the text would lay out the whole stage at each step of a drag. */
const widthOf = (text) => [...text].reduce((width, sign) => width + (sign < "\u2e80" ? 7.6 : 13), 4);

/** Each of `labelled` is a `ring` and its `label`. One for which there is no room is hidden. */
export function placeLabels(stage, labelled) {
  const flip = stage.mirrored ? -1 : 1;
  const rings = labelled.map(({ ring }) => ring.map(([x, y]) => [flip * x * stage.scale, y * stage.scale]));
  const boxes = rings.map(boxOf);
  const taken = [];
  const covered = (box, others) => others.reduce((sum, other) => sum + sharedArea(box, other), 0);
  for (const [at, { label }] of labelled.entries()) {
    const [width, height] = [widthOf(label.textContent) / 2, HEIGHT_PX / 2];
    const others = boxes.toSpliced(at, 1);
    const around = ([x, y]) => [x - width, y - height, x + width, y + height];
    const beside = ([dx, dy]) => {
      const [x, y] = least(rings[at], ([px, py]) => -(px * dx + py * dy));
      return around([x + dx * (width + GAP_PX), y + dy * (height + GAP_PX)]);
    };
    const free = (box) => !covered(box, taken);
    const outside = least(WAYS.map(beside).filter(free), (box) => covered(box, others));
    const inside = around(centreOf(boxes[at]));
    // Over another piece, it would seem to name that one.
    const isAstray = !outside || covered(outside, others) > 3 * width * height;
    const box = isAstray && free(inside) ? inside : outside;
    label.setAttribute("visibility", box ? "visible" : "hidden");
    if (!box) continue;
    taken.push(box);
    const [x, y] = centreOf(box);
    label.setAttribute("transform", `translate(${(flip * x) / stage.scale} ${y / stage.scale})`);
  }
}
