// Pieces on a stage in millimetres. A piece is { scan, part, pose }, with an optional opacity,
// and perhaps a `window` to which it is cut.
// Poses always hold for the side that was laid down. Turning over mirrors the stage and shows the backs.

import { Refusal, Silence, get, queryOf } from "./api.js";
import { fill, svg } from "./dom.js";
import { apply, boxOf, densified, frameOf, transformOf } from "./geometry.js";
import { placeLabels } from "./labels.js";
import { pinned } from "./stage.js";

const SPARSE_POINTS = 32;

export const idOf = ({ scan, part, window = "" }) => `${scan}/${part}/${window}`;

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
    stage.onzoom = () => this.#placeLabels();
  }

  /** Ask anew for each piece when it is next loaded, since its outline or scale may have changed. */
  expire() {
    this.#loading.clear();
  }

  /** Fetch all that drawing these pieces needs. While the server is away, what was fetched before will do. */
  load(pieces, { turned = false } = {}) {
    const loadOne = (piece) =>
      Promise.all([this.#loadShape(piece), turned && this.#loadBack(piece)]).catch((error) =>
        error instanceof Silence && this.shapeOf(piece) ? null : Promise.reject(error),
      );
    return Promise.all(pieces.map(loadOne));
  }

  /** Those of the pieces that load. A scan may have been removed since it was laid down. */
  async loadable(pieces) {
    const isMissing = (error) =>
      error instanceof Refusal && !(error instanceof Silence) ? null : Promise.reject(error);
    const shapes = await Promise.all(pieces.map((piece) => this.#loadShape(piece).catch(isMissing)));
    return pieces.filter((_, at) => shapes[at]);
  }

  shapeOf = (piece) => this.#shapes.get(idOf(piece));

  hasBack = (piece) => Boolean(this.#backs.get(idOf(piece)));

  /** Points along a piece's edge and its holes, as it lies. */
  ringOf = (piece) => this.shapeOf(piece).rings.flat().map((point) => apply(piece.pose, point));

  boxOf = (pieces) => boxOf(pieces.flatMap(this.ringOf));

  pieceAt = (element) => this.pieces.find((piece) => this.#nodes.get(idOf(piece)).node.contains(element));

  /** Draw loaded pieces, the last on top. `classOf` styles each. */
  show(pieces, { turned = false, classOf = () => "" } = {}) {
    this.pieces = pieces;
    this.#nodes = new Map(pieces.map((piece) => [idOf(piece), this.#nodesOf(piece, turned)]));
    this.stage.mirrored = turned;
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
    this.stage.draw();
  }

  /** Follow a change in the poses of some pieces. */
  move(pieces) {
    for (const piece of pieces)
      this.#nodes.get(idOf(piece)).node.setAttribute("transform", transformOf(piece.pose));
    this.#placeLabels();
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
      const shape = await get(path, { window: piece.window });
      const href = `api/${path}/picture?${queryOf({ version: shape.scan.version, window: piece.window })}`;
      await new Promise((onload) => Object.assign(new Image(), { onload, onerror: onload, src: href }));
      const rings = [shape.ring, ...shape.holes].map((ring) => densified(ring, 0.75));
      const sparse = rings[0].filter((_, at) => at % Math.ceil(rings[0].length / SPARSE_POINTS) === 0);
      const made = { ...shape, href, rings, sparse };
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
    const own = this.shapeOf(piece);
    if (earlier?.back === back && earlier.own === own) return earlier;
    const shown = this.shapeOf(back || piece);
    const transform = back ? `scale(-1 1) ${transformOf(back.pose)}` : null;
    const picture =
      (back || !turned) &&
      svg("image", { href: shown.href, ...frameOf(shown.box), preserveAspectRatio: "none", transform });
    const d = [own.ring, ...own.holes].map((ring) => `M${ring.join(" ")}Z`).join("");
    const outline = svg("path", { d, "fill-rule": "evenodd", class: picture ? null : "bare" });
    return {
      back,
      own,
      node: svg("g", { role: "img", "aria-label": shown.scan.label }, picture, outline),
      label: pinned([0, 0], svg("text", (picture ? shown : own).scan[picture ? "label" : "fragment"])),
    };
  }

  #placeLabels() {
    const labelled = this.pieces.map((piece) => ({
      ring: this.shapeOf(piece).sparse.map((point) => apply(piece.pose, point)),
      label: this.#nodes.get(idOf(piece)).label,
    }));
    placeLabels(this.stage, labelled);
  }
}
