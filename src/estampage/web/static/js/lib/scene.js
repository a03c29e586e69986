// Pieces on a stage in millimetres. A piece is { scan, part, pose }, with an optional opacity.
// Poses always hold for the side that was laid down. Turning over mirrors the stage and shows the backs.

import { Refusal, get } from "./api.js";
import { fill, svg } from "./dom.js";
import { apply, boxOf, densified, frameOf, gapToBox, invert, least, transformOf } from "./geometry.js";
import { pinned } from "./stage.js";

const LABEL_ROOM_MM = 2.5;

export const idOf = ({ scan, part }) => `${scan}/${part}`;

export class Scene {
  #loading = new Map();
  #shapes = new Map();
  #backs = new Map();
  #nodes = new Map();
  pieces = [];

  constructor(stage) {
    this.stage = stage;
    this.layer = svg("g", { class: "pieces" });
    this.labels = svg("g", { class: "labels" });
    stage.world.append(this.layer, this.labels);
    stage.extent = () => this.boxOf(this.pieces);
  }

  /** Fetch all that drawing these pieces needs. */
  load = (pieces, { turned = false } = {}) =>
    Promise.all(pieces.flatMap((piece) => [this.#loadShape(piece), turned && this.#loadBack(piece)]));

  /** Those of the pieces that load. A scan may have been removed since it was laid down. */
  async loadable(pieces) {
    const isMissing = (error) => (error instanceof Refusal ? null : Promise.reject(error));
    const shapes = await Promise.all(pieces.map((piece) => this.#loadShape(piece).catch(isMissing)));
    return pieces.filter((_, at) => shapes[at]);
  }

  shapeOf = (piece) => this.#shapes.get(idOf(piece));

  hasBack = (piece) => Boolean(this.#backs.get(idOf(piece)));

  ringOf = (piece) => this.shapeOf(piece).ring.map((point) => apply(piece.pose, point));

  boxOf = (pieces) => boxOf(pieces.flatMap(this.ringOf));

  pieceAt = (element) => this.pieces.find((piece) => this.#nodes.get(idOf(piece)).node.contains(element));

  /** Draw loaded pieces, the last on top. `classOf` styles each. */
  show(pieces, { turned = false, classOf = () => "" } = {}) {
    this.pieces = pieces;
    this.#nodes = new Map(pieces.map((piece) => [idOf(piece), this.#nodesOf(piece, turned)]));
    this.stage.mirrored = turned;
    this.stage.draw();
    const drawn = [...this.#nodes.values()];
    if (
      drawn.length !== this.layer.children.length ||
      drawn.some(({ node }, at) => node !== this.layer.children[at])
    ) {
      fill(
        this.layer,
        drawn.map(({ node }) => node),
      );
      fill(
        this.labels,
        drawn.map(({ label }) => label),
      );
    }
    for (const [at, piece] of pieces.entries()) {
      drawn[at].node.setAttribute("class", `piece ${classOf(piece)}`);
      drawn[at].label.setAttribute("class", classOf(piece));
      drawn[at].node.style.setProperty("--opacity", piece.opacity ?? 1);
    }
    this.move(pieces);
  }

  /** Follow a change in the poses of some pieces. */
  move(pieces) {
    for (const piece of pieces) {
      const { node, label } = this.#nodes.get(idOf(piece));
      node.setAttribute("transform", transformOf(piece.pose));
      this.#placeLabel(piece, label);
    }
  }

  #once(name, work) {
    if (!this.#loading.has(name)) {
      this.#loading.set(
        name,
        work().catch((error) => {
          this.#loading.delete(name);
          throw error;
        }),
      );
    }
    return this.#loading.get(name);
  }

  #loadShape(piece) {
    return this.#once(idOf(piece), async () => {
      const path = `scans/${piece.scan}/pieces/${piece.part}`;
      const shape = await get(path);
      const href = `api/${path}/picture?${shape.scan.version}`;
      await new Promise((onload) => Object.assign(new Image(), { onload, onerror: onload, src: href }));
      const made = { ...shape, href, corners: shape.ring, ring: densified(shape.ring, 0.75) };
      this.#shapes.set(idOf(piece), made);
      return made;
    });
  }

  #loadBack(piece) {
    return this.#once(`${idOf(piece)} back`, async () => {
      const back = await get(`scans/${piece.scan}/pieces/${piece.part}/back`);
      if (back) await this.#loadShape(back);
      this.#backs.set(idOf(piece), back);
    });
  }

  #nodesOf(piece, turned) {
    const back = turned && (this.#backs.get(idOf(piece)) ?? null);
    const earlier = this.#nodes.get(idOf(piece));
    if (earlier?.back === back) return earlier;
    const own = this.shapeOf(piece);
    const shown = this.shapeOf(back || piece);
    const transform = back ? `scale(-1 1) ${transformOf(back.pose)}` : null;
    const picture =
      (back || !turned) &&
      svg("image", { href: shown.href, ...frameOf(shown.box), preserveAspectRatio: "none", transform });
    const outline = svg("polygon", { points: own.corners, class: picture ? null : "bare" });
    return {
      back,
      node: svg("g", { role: "img", "aria-label": shown.scan.label }, picture, outline),
      label: pinned([0, 0], svg("text", (picture ? shown : own).scan[picture ? "label" : "fragment"])),
    };
  }

  /** Set a piece's id beneath it or, if another piece lies there, on the side with the most room. */
  #placeLabel(piece, label) {
    const ring = this.ringOf(piece);
    const others = this.pieces.filter((other) => other !== piece);
    const roomAt = (point) =>
      Math.min(
        LABEL_ROOM_MM,
        ...others.map((other) => gapToBox(this.shapeOf(other).box, apply(invert(other.pose), point))),
      );
    const places = [
      [0, 1],
      [0, -1],
      [1, 0],
      [-1, 0],
    ].map(([dx, dy]) => {
      const [x, y] = least(ring, ([px, py]) => -(px * dx + py * dy));
      return { x, y, dx, dy, room: roomAt([x + dx * LABEL_ROOM_MM, y + dy * LABEL_ROOM_MM]) };
    });
    const { x, y, dx, dy } = least(places, ({ room }) => -room);
    const text = label.querySelector("text");
    const right = this.stage.mirrored ? -dx : dx;
    label.setAttribute("transform", `translate(${x} ${y})`);
    text.setAttribute("text-anchor", ["end", "middle", "start"][right + 1]);
    text.setAttribute("x", 9 * right);
    text.setAttribute("y", 13 * dy);
  }
}
