// What the record says of the seams on the table: a coloured line along each, and a list.

import { Refusal, send } from "../../lib/api.js";
import { fill, h, latest, svg, toggle } from "../../lib/dom.js";
import { idOf } from "../../lib/scene.js";
import { STATUSES, creditOf, t, wordFor } from "../../lib/words.js";
import { retractButton } from "../review/retracting.js";

export class Seams {
  element = h("section", { hidden: true });
  layer = svg("g", { class: "seams" });
  /** For the pieces as they were when `#asked`: the server's seams, with a and b by `idOf`. */
  found = [];
  #asked = "";
  #pending = null;
  #answering = Promise.resolve();
  #shown = toggle(t("Mark"), (on) => this.#showLines(on), { key: "L", pressed: true });

  constructor(scene, handling) {
    Object.assign(this, { scene, handling });
    scene.layer.after(this.layer);
  }

  #showLines(on) {
    this.#shown.ariaPressed = on;
    this.layer.classList.toggle("off", !on);
  }

  /** One question at a time, since a key that is held down moves a piece thirty times a second. */
  #read = latest(async (pieces, asked) => {
    await this.#answering.catch(() => {});
    if (asked !== this.#asked) return [];
    // Each is taken as it is drawn, even if it was laid at another scale.
    const drawn = pieces.map(({ scan, part, pose }) => ({ scan, part, pose }));
    const found =
      pieces.length > 1
        ? await (this.#answering = send("POST", "arrangements/seams", { pieces: drawn }))
        : [];
    return found.map((seam) => ({ ...seam, a: idOf(pieces[seam.a]), b: idOf(pieces[seam.b]) }));
  });

  /** The record may have changed, though no piece has moved. */
  expire() {
    this.#asked = "";
  }

  /** Follow the pieces. Lines that no longer lie where their pieces do vanish at once. */
  update() {
    const { pieces } = this.handling;
    const asked = JSON.stringify(pieces.map((piece) => [idOf(piece), piece.pose]));
    if (asked === this.#asked) return this.#pending;
    this.#asked = asked;
    this.hideAround(this.handling.selected);
    const failed = (error) => {
      this.expire();
      return error instanceof Refusal ? [] : Promise.reject(error);
    };
    return (this.#pending = this.#read([...pieces], asked)
      .catch(failed)
      .then((found) => this.#draw(found)));
  }

  hideAround(pieces) {
    const ids = new Set(pieces.map(idOf));
    this.#drawLines(this.found.filter(({ a, b }) => !ids.has(a) && !ids.has(b)));
  }

  /** The pieces with all that they lead to by seams for which `holds`. */
  reached(pieces, holds) {
    const ids = new Set(pieces.map(idOf));
    for (const id of ids) {
      for (const seam of this.found)
        if (holds(seam) && [seam.a, seam.b].includes(id)) ids.add(seam.a).add(seam.b);
    }
    return this.handling.pieces.filter((piece) => ids.has(idOf(piece)));
  }

  #drawLines = (seams) =>
    fill(
      this.layer,
      seams.map(({ lines, status }) =>
        lines.map((points) => svg("polyline", { points, class: `status ${status}` })),
      ),
    );

  #draw(found) {
    const laid = new Map(this.handling.pieces.map((piece) => [idOf(piece), piece]));
    const entry = ({
      a,
      b,
      status,
      step,
      verdict,
      measures,
      through_others: isImplied,
      overlap_mm2: area,
    }) => {
      const ends = [laid.get(a), laid.get(b)];
      const labels = ends.map((piece) => this.scene.shapeOf(piece).scan.label);
      return h(
        "li",
        { class: `status ${status}`, onclick: () => this.handling.select(ends) },
        h(
          "div",
          h("span", labels.join(" · ")),
          h(
            "small",
            { title: step && creditOf(step) },
            [wordFor(STATUSES, status), isImplied && t("through other pieces"), step?.author, step?.note]
              .filter(Boolean)
              .join(" · "),
          ),
          measures.map((words) => h("small", words)),
          area && h("small", { class: "doubt" }, t("They overlap by {area} mm².", { area })),
        ),
        verdict && retractButton(verdict, labels.join(" · ")),
      );
    };
    this.found = found.filter(({ a, b }) => laid.has(a) && laid.has(b));
    this.#drawLines(this.found);
    fill(
      this.element,
      h("div", { class: "row links" }, h("h3", { class: "grow" }, t("Seams")), this.#shown),
      h("ul", { class: "legend seam-list" }, this.found.map(entry)),
    );
    this.element.hidden = !this.found.length;
  }
}
