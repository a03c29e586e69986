// Points are [x, y], boxes [x1, y1, x2, y2], and poses [angle, x, y]: a clockwise turn, then a shift.

export const distance = ([x1, y1], [x2, y2]) => Math.hypot(x2 - x1, y2 - y1);

export const between = ([x1, y1], [x2, y2]) => [(x1 + x2) / 2, (y1 + y2) / 2];

export function apply([angle, dx, dy], [x, y]) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return [cos * x - sin * y + dx, sin * x + cos * y + dy];
}

/** The pose that applies `first`, then `second`. */
export function compose(second, first) {
  const angle = second[0] + first[0];
  return [Math.atan2(Math.sin(angle), Math.cos(angle)), ...apply(second, first.slice(1))];
}

export const invert = ([angle, x, y]) => [-angle, ...apply([-angle, 0, 0], [-x, -y])];

export const turnAbout = ([x, y], angle) => compose([angle, x, y], [0, -x, -y]);

export const transformOf = ([angle, x, y]) => `translate(${x} ${y}) rotate(${(angle * 180) / Math.PI})`;

export const boxOf = (points) =>
  points.reduce(
    ([x1, y1, x2, y2], [x, y]) => [Math.min(x1, x), Math.min(y1, y), Math.max(x2, x), Math.max(y2, y)],
    [Infinity, Infinity, -Infinity, -Infinity],
  );

export const centreOf = ([x1, y1, x2, y2]) => between([x1, y1], [x2, y2]);

export const cornersOf = ([x1, y1, x2, y2]) => [
  [x1, y1],
  [x2, y1],
  [x2, y2],
  [x1, y2],
];

export const frameOf = ([x1, y1, x2, y2]) => ({ x: x1, y: y1, width: x2 - x1, height: y2 - y1 });

export const lengthOf = (line) =>
  line.slice(1).reduce((sum, point, at) => sum + distance(line[at], point), 0);

export const areaOf = (ring) =>
  Math.abs(ring.reduce((sum, [x, y], at) => sum + ring.at(at - 1)[0] * y - ring.at(at - 1)[1] * x, 0)) / 2;

/** The item with the least `measure`. */
export function least(items, measure) {
  const measures = items.map(measure);
  return items[measures.reduce((best, value, at) => (value < measures[best] ? at : best), 0)];
}

export const gapTo = (ring, point) =>
  ring.reduce((gap, own) => Math.min(gap, distance(own, point)), Infinity);

export const isInBox = ([x1, y1, x2, y2], [x, y]) => x1 <= x && x <= x2 && y1 <= y && y <= y2;

/** The area that two boxes share. */
export const sharedArea = (a, b) =>
  Math.max(0, Math.min(a[2], b[2]) - Math.max(a[0], b[0])) *
  Math.max(0, Math.min(a[3], b[3]) - Math.max(a[1], b[1]));

/** A ring with points added, so that none is more than `step` from the next. */
export const densified = (ring, step) =>
  ring.flatMap(([x, y], at) => {
    const next = ring[(at + 1) % ring.length];
    const count = Math.max(1, Math.ceil(distance([x, y], next) / step));
    return Array.from({ length: count }, (_, k) => [
      x + ((next[0] - x) * k) / count,
      y + ((next[1] - y) * k) / count,
    ]);
  });

/** The two ways round a ring from its point nearest `from` to that nearest `to`, the shorter first. */
export function arcsOf(ring, from, to) {
  const [start, end] = [from, to].map((point) => ring.indexOf(least(ring, (own) => distance(own, point))));
  const round = [...ring.slice(start), ...ring.slice(0, start + 1)];
  const cut = (end - start + ring.length) % ring.length;
  return [round.slice(0, cut + 1), round.slice(cut).reverse()].sort((a, b) => lengthOf(a) - lengthOf(b));
}
