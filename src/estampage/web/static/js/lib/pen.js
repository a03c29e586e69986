// Gathering points on a stage: by dragging, by clicking, or with the arrow keys, Space and Enter.

import { fill, h, svg, toggle } from "./dom.js";
import { distance } from "./geometry.js";
import { ARROWS, pinned } from "./stage.js";

class Pen {
  points = [];

  /**
   * A tool takes two points unless `free` or `single`. It draws its `preview(points)` and is told when `done`.
   * One that `dabs` is done after each click too.
   */
  constructor(stage, tool, leave) {
    Object.assign(this, { stage, tool, leave, cursor: stage.centre, layer: svg("g", { class: "pen" }) });
    stage.world.append(this.layer);
  }

  hover(point) {
    this.cursor = point;
    const cross = svg("path", { class: "cross", d: "M-9 0H9M0-9V9" });
    const isShown = this.points.length || this.tool.dabs;
    fill(this.layer, isShown && this.tool.preview([...this.points, point]), pinned(point, cross));
  }

  press(point) {
    const isFirst = !this.points.length;
    this.#place(point);
    return {
      move: (next) => this.tool.free && this.points.length && !this.#repeats(next) && this.points.push(next),
      end: (moved) =>
        (moved || this.tool.dabs) &&
        isFirst &&
        !this.tool.single &&
        (this.tool.free ? this.#finish() : this.#place(this.cursor)),
    };
  }

  key({ key, shiftKey }) {
    if (key in ARROWS) {
      const [dx, dy] = this.stage.step(ARROWS[key], (shiftKey ? 40 : 5) / this.stage.scale);
      this.hover([this.cursor[0] + dx, this.cursor[1] + dy]);
    } else if (key === "Enter" && this.tool.free) this.#finish();
    else if (key === " " || key === "Enter") this.#place(this.cursor);
    else if (key === "Escape") this.leave();
    else return false;
    return true;
  }

  get #least() {
    return this.tool.single || this.tool.dabs ? 1 : 2;
  }

  #repeats = (point) => this.points.length && distance(this.points.at(-1), point) * this.stage.scale < 3;

  /** A second click in one place ends a free line. */
  #place(point) {
    if (this.#repeats(point)) return this.tool.free && this.#finish();
    this.points.push(point);
    if (!this.tool.free && this.points.length === this.#least) this.#finish();
    else this.hover(point);
  }

  #finish() {
    const points = this.points.splice(0);
    fill(this.layer);
    if (points.length < this.#least) return;
    if (!this.tool.stays) this.leave();
    this.tool.done(points);
  }
}

/** A button for each tool, of which one at a time is in hand. The first has no pen. */
export function toolButtons(stage, tools) {
  const take = (tool) => {
    stage.pen?.layer.remove();
    stage.pen = tool.done ? new Pen(stage, tool, () => take(tools[0])) : null;
    stage.element.classList.toggle("drawing", Boolean(stage.pen));
    stage.hint.textContent = tool.hint ?? "";
    buttons.forEach((one, at) => (one.ariaPressed = tools[at] === tool));
    tool.taken?.();
    stage.surface.focus({ preventScroll: true });
  };
  const buttons = tools.map((tool) =>
    toggle(tool.label, (on) => take(on ? tool : tools[0]), { key: tool.key }),
  );
  take(tools[0]);
  return h("div", { class: "segments" }, buttons);
}
