// A surface to pan and zoom. What lies in `world` is in the stage's units: millimetres, or a scan's pixels.

import { button, h, svg } from "./dom.js";
import { centreOf, distance } from "./geometry.js";
import { t } from "./words.js";

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const FIT_MARGIN_PX = 52;
const CLICK_PX = 4;

export class Stage {
  /** Asked first at a press. It may answer with a drag: { move(point, event), end(moved) }. */
  onpress = () => null;
  /** Asked first at a key. It answers true if it took the key. */
  onkey = () => false;
  onbackground = () => {};
  /** Told whenever the scale has changed. */
  onzoom = () => {};
  /** Gives the box that Fit shows. */
  extent = () => null;
  /** A pen, while one is drawing. */
  pen = null;
  mmPerUnit = 1;
  mirrored = false;
  centre = [0, 0];
  scale = 4;
  /** The least scale to which Fit goes. */
  leastFitted = 0;
  #drawnScale;

  constructor(label, { keys = true, margin = FIT_MARGIN_PX } = {}) {
    this.margin = margin;
    this.world = svg("g");
    this.surface = svg("svg", { tabindex: 0, role: "application", "aria-label": label }, this.world);
    this.ruler = h("div", { class: "scale-bar", "aria-hidden": true });
    this.hint = h("p", { class: "hint", "aria-live": "polite" });
    const zoom = (sign, name, factor) =>
      button(sign, () => this.zoom(factor), {
        "aria-label": name,
        "aria-keyshortcuts": keys ? sign.replace("−", "-") : null,
      });
    const fit = button(t("Fit"), () => this.fit(), { "aria-keyshortcuts": keys ? "0" : null, title: "0" });
    const zooms = h(
      "div",
      { class: "zooms" },
      zoom("−", t("Zoom out"), 1 / 1.3),
      zoom("+", t("Zoom in"), 1.3),
      fit,
    );
    this.element = h("div", { class: "stage" }, this.surface, this.hint, this.ruler, zooms);

    this.surface.onpointerdown = (event) => this.#press(event);
    this.surface.addEventListener("keydown", (event) => this.takeKey(event));
    this.surface.addEventListener("pointermove", (event) => this.pen?.hover(this.pointAt(event)));
    this.surface.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.0015)), this.pointAt(event));
    };
    new ResizeObserver(([{ contentRect }]) => {
      this.size = [contentRect.width, contentRect.height];
      this.fitted ? this.fit(this.fitted) : this.draw();
    }).observe(this.element);
  }

  /** A step across the screen, in the stage's units. */
  step = ([dx, dy], length) => [dx * length * (this.mirrored ? -1 : 1), dy * length];

  pointAt({ clientX, clientY }) {
    const { x, y, width, height } = this.surface.getBoundingClientRect();
    const [dx, dy] = this.step([clientX - x - width / 2, clientY - y - height / 2], 1 / this.scale);
    return [this.centre[0] + dx, this.centre[1] + dy];
  }

  /** Whether all of a box is in view. */
  shows = (box) =>
    box.every((edge, at) => Math.abs(edge - this.centre[at % 2]) * this.scale < this.size?.[at % 2] / 2);

  /** Show all of a box. It stays fitted until the person pans or zooms. */
  fit(box = this.extent()) {
    this.fitted = box?.every(Number.isFinite) ? box : null;
    if (this.fitted && this.size?.[0]) {
      const room = this.size.map((side) => Math.max(side - 2 * this.margin, side / 2));
      this.scale = Math.min(room[0] / (box[2] - box[0]), room[1] / (box[3] - box[1]), 24 * this.mmPerUnit);
      this.scale = Math.max(this.scale, this.leastFitted);
      this.centre = centreOf(box);
    }
    this.draw();
  }

  zoom(factor, about = this.centre) {
    const scale = Math.min(Math.max(this.scale * factor, 0.1 * this.mmPerUnit), 400 * this.mmPerUnit);
    this.centre = this.centre.map((own, at) => about[at] + ((own - about[at]) * this.scale) / scale);
    this.scale = scale;
    this.pan([0, 0]);
  }

  pan([dx, dy]) {
    this.centre = [this.centre[0] + dx, this.centre[1] + dy];
    this.fitted = null;
    this.draw();
  }

  draw() {
    if (!this.size) return;
    const [width, height] = this.size;
    const [x, y] = this.centre;
    const flip = this.mirrored ? -1 : 1;
    const view = `translate(${width / 2} ${height / 2}) scale(${flip * this.scale} ${this.scale}) translate(${-x} ${-y})`;
    this.world.setAttribute("transform", view);
    this.surface.style.setProperty("--px", 1 / this.scale);
    this.surface.style.setProperty("--flip", flip);
    const pxPerMm = this.scale / this.mmPerUnit;
    const mm = [0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200].find((length) => length * pxPerMm > 45) ?? 500;
    this.ruler.textContent = `${mm} mm`;
    this.ruler.style.width = `${mm * pxPerMm}px`;
    if (this.#drawnScale !== this.scale) this.onzoom();
    this.#drawnScale = this.scale;
  }

  #press(event) {
    if (event.button > 1 || !event.isPrimary) return;
    const start = this.pointAt(event);
    const taken = event.button === 0 && (this.pen ? this.pen.press(start) : this.onpress(start, event));
    const drag = taken || {
      move: ([x, y]) => this.pan([start[0] - x, start[1] - y]),
      end: (moved) => moved || this.onbackground(),
    };
    let moved = false;
    this.surface.setPointerCapture(event.pointerId);
    this.surface.onpointermove = (next) => {
      moved ||= distance([event.clientX, event.clientY], [next.clientX, next.clientY]) > CLICK_PX;
      if (moved) drag.move(this.pointAt(next), next);
    };
    this.surface.onlostpointercapture = () => {
      this.surface.onpointermove = null;
      drag.end(moved);
    };
  }

  takeKey = (event) => this.#key(event) && event.preventDefault();

  #key(event) {
    if (event.ctrlKey || event.metaKey) return false;
    if (this.pen ? this.pen.key(event) : this.onkey(event)) return true;
    if (event.key === "=") this.zoom(1.3);
    else if (event.key in ARROWS) this.pan(this.step(ARROWS[event.key], 40 / this.scale));
    else return false;
    return true;
  }
}

/** Something that keeps its size on the screen, at a point of the stage. */
export const pinned = ([x, y], ...children) =>
  svg("g", { transform: `translate(${x} ${y})` }, svg("g", { class: "pinned" }, children));
