// Selecting, moving and turning pieces, by pointer and by keyboard.

import { fill, svg } from "../../lib/dom.js";
import { centreOf, compose, gapTo, invert, least, turnAbout } from "../../lib/geometry.js";
import { runJob } from "../../lib/jobs.js";
import { idOf } from "../../lib/scene.js";
import { ARROWS, pinned } from "../../lib/stage.js";

const NUDGE_MM = [0.1, 1];
const NUDGE_DEGREES = [0.25, 2.5];
const TURNS = { BracketLeft: -1, Comma: -1, BracketRight: 1, Period: 1 };
const CLEARANCE_MM = 6;

export class Handling {
  ids = new Set();
  handle = svg("g", { class: "handle" });
  /** Told of the pieces as they start to be dragged. */
  ondrag = () => {};

  constructor(stage, scene, table) {
    Object.assign(this, { stage, scene, table });
    stage.world.append(this.handle);
    stage.onpress = (point, event) => this.#press(point, event);
    stage.onkey = (event) => this.#key(event);
    stage.onbackground = () => this.select([]);
  }

  get pieces() {
    return this.table.content.pieces;
  }

  get selected() {
    return this.pieces.filter((piece) => this.ids.has(idOf(piece)));
  }

  /** What a command applies to: the selection, or else everything. */
  get meant() {
    return this.selected.length ? this.selected : this.pieces;
  }

  select(pieces) {
    this.ids = new Set(pieces.map(idOf));
    return this.table.onchange();
  }

  /** Select one piece alone, or with `adding` take it into or out of the selection. */
  choose(piece, adding) {
    const others = this.selected.filter((one) => one !== piece);
    return this.select(!adding ? [piece] : this.ids.has(idOf(piece)) ? others : [...others, piece]);
  }

  drawHandle() {
    const [right] = this.stage.step([1, 0], 1);
    const corner = least(this.selected.flatMap(this.scene.ringOf), ([x, y]) => y - right * x);
    const knob = [
      svg("circle", { cx: 12, cy: -12, r: 10 }),
      svg("path", { d: "M16.5-13a4.6 4.6 0 1 0-1.6 4.6M13.4-14.2l3.2 1.4 1.2-3.2" }),
    ];
    fill(this.handle, corner && pinned(corner, knob));
  }

  /** Apply one pose to all of `pieces`. */
  shift(change, pieces = this.selected) {
    for (const piece of pieces) this.#lay(piece, compose(change, piece.pose));
  }

  #lay = (piece, pose) => Object.assign(piece, { pose, dpi: this.scene.shapeOf(piece).scan.dpi });

  /** Whether a piece's scale has changed since it was laid, so that its place means nothing. */
  isRescaled = (piece) => piece.dpi !== this.scene.shapeOf(piece).scan.dpi;

  /** If every piece's scale has changed alike, as a whole book's does, the arrangement still holds. */
  followScales() {
    const dpiOf = (piece) => this.scene.shapeOf(piece).scan.dpi;
    const ratios = this.pieces.map((piece) => (piece.dpi ??= dpiOf(piece)) / dpiOf(piece));
    if (ratios.some((ratio) => Math.abs(ratio - ratios[0]) > 1e-9)) return;
    for (const piece of this.pieces) {
      const [angle, x, y] = piece.pose;
      this.#lay(piece, [angle, x * ratios[0], y * ratios[0]]);
    }
  }

  /** Pieces as the server takes them: it refuses any that is no longer as it is drawn here. */
  asDrawn = (pieces) =>
    pieces.map((piece) => ({ ...piece, version: this.scene.shapeOf(piece).scan.version }));

  /** Add a loaded group: around those of its pieces that lie here already, or else wherever there is room. */
  add(group) {
    const laid = new Map(this.pieces.map((piece) => [idOf(piece), piece]));
    const fresh = group.filter((piece) => !laid.has(idOf(piece)));
    const anchor = group.find((piece) => laid.has(idOf(piece)));
    if (anchor) this.shift(compose(laid.get(idOf(anchor)).pose, invert(anchor.pose)), fresh);
    else if (laid.size) this.#makeRoomFor(fresh);
    for (const piece of fresh) piece.dpi ??= this.scene.shapeOf(piece).scan.dpi;
    this.pieces.push(...fresh);
    this.ids = new Set(group.map(idOf));
  }

  /** Move loaded pieces, as one, to the free place nearest the middle of the view. */
  #makeRoomFor(pieces) {
    const taken = this.pieces.map((piece) => this.scene.boxOf([piece]));
    const box = this.scene.boxOf(pieces);
    const middle =
      this.stage.fitted || !this.stage.size ? centreOf(this.scene.boxOf(this.pieces)) : this.stage.centre;
    const [x, y] = centreOf(box);
    const reach = [0, 1].map((axis) => (box[axis + 2] - box[axis]) / 2 + CLEARANCE_MM);
    for (let turn = 0; ; turn++) {
      const radius = 3 * Math.sqrt(turn);
      const at = [middle[0] + 1.5 * radius * Math.cos(2.4 * turn), middle[1] + radius * Math.sin(2.4 * turn)];
      const isClear = (other) =>
        [0, 1].some(
          (axis) => at[axis] + reach[axis] < other[axis] || at[axis] - reach[axis] > other[axis + 2],
        );
      if (taken.every(isClear)) return this.shift([0, at[0] - x, at[1] - y], pieces);
    }
  }

  /** Move the selection to its best fit with the nearest other piece. */
  async snap() {
    const moved = this.selected;
    const gaps = this.#gapMeasure();
    const apart = (pair) =>
      gaps(...pair)
        .slice(0, 20)
        .reduce((sum, gap) => sum + gap);
    const pairs = this.pieces
      .filter((piece) => !moved.includes(piece))
      .flatMap((fixed) => moved.map((piece) => [fixed, piece]));
    const [fixed, moving] = least(pairs, apart);
    const asked = JSON.stringify([fixed.pose, moving.pose]);
    const [drawnFixed, drawnMoving] = this.asDrawn([fixed, moving]).map((piece) => ({ ...piece, dpi: null }));
    const pose = await runJob("edges/snap", { fixed: drawnFixed, moving: drawnMoving });
    if (asked !== JSON.stringify([fixed.pose, moving.pose])) return;
    this.shift(compose(pose, invert(moving.pose)), moved);
    await this.table.commit();
  }

  /** Gives, for two pieces as they now lie, the distances from one's edge to the other's, least first. */
  #gapMeasure() {
    const rings = new Map(
      this.pieces.map((piece) => [piece, this.scene.ringOf(piece).filter((_, at) => at % 2)]),
    );
    return (a, b) =>
      rings
        .get(b)
        .map((point) => gapTo(rings.get(a), point))
        .sort((p, q) => p - q);
  }

  #press(start, { target, shiftKey, ctrlKey, metaKey }) {
    const piece = this.scene.pieceAt(target);
    const isTurning = this.handle.contains(target);
    const adding = shiftKey || ctrlKey || metaKey;
    if (!isTurning && !this.pieces.includes(piece)) return null;
    if (!isTurning && (adding || !this.ids.has(idOf(piece)))) this.choose(piece, adding);

    const moved = this.selected;
    const poses = moved.map((one) => one.pose);
    const pivot = centreOf(this.scene.boxOf(moved));
    const bearing = ([x, y]) => Math.atan2(y - pivot[1], x - pivot[0]);
    return {
      move: (point) => {
        const change = isTurning
          ? turnAbout(pivot, bearing(point) - bearing(start))
          : [0, point[0] - start[0], point[1] - start[1]];
        moved.forEach((one, at) => this.#lay(one, compose(change, poses[at])));
        this.ondrag(moved);
        this.scene.move(moved);
        fill(this.handle);
      },
      end: (hasMoved) => (hasMoved ? this.table.commit() : isTurning || adding || this.choose(piece)),
    };
  }

  #key({ key, code, shiftKey }) {
    const moved = this.selected;
    const size = Number(shiftKey);
    if (!moved.length) return false;
    if (key === "Escape") return this.select([]);
    if (key in ARROWS) this.shift([0, ...this.stage.step(ARROWS[key], NUDGE_MM[size])]);
    else if (code in TURNS) {
      const degrees = TURNS[code] * NUDGE_DEGREES[size] * (this.stage.mirrored ? -1 : 1);
      this.shift(turnAbout(centreOf(this.scene.boxOf(moved)), (degrees * Math.PI) / 180));
    } else return false;
    return this.table.commit(`nudge ${[...this.ids]}`);
  }
}
