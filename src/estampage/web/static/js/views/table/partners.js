// Choosing a stretch of edge or a half sign, and trying its best partners in place.

import { Refusal, get, thumbnailOf } from "../../lib/api.js";
import { button, checkbox, fill, h, percent, quiet, row, section, svg } from "../../lib/dom.js";
import { apply, arcsOf, compose, gapTo, invert, least, transformOf } from "../../lib/geometry.js";
import { runJob } from "../../lib/jobs.js";
import { joinMethod } from "../../lib/methods.js";
import { propertyFilters } from "../../lib/properties.js";
import { idOf } from "../../lib/scene.js";
import { dropLostSet, setFilter } from "../../lib/sets.js";
import { t } from "../../lib/words.js";
import { reasonsOf } from "../review/evidence.js";

const PAGE = 20;

/** What becomes of a half sign on a card, unless its reasons say so already. */
function wholeSignWords({ whole, findings }) {
  const isSaid = whole && findings.some((one) => one.is_reason && one.pictures.length);
  return !isSaid && h("p", whole?.words ?? t("Strokes meet, but make no known sign."));
}

export class Partners {
  element = h("div");
  mark = svg("g");
  /**
   * The search under way or done: the `id` of its piece, that piece's `group`, and `cards`. In the piece's frame it
   * has the `line` that is searched, and the `point` of a half sign if it is for one.
   */
  #search = null;
  #tried = null;
  #wanted = null;
  #anyRotation = false;
  #method = joinMethod();
  #limits = {};
  /** Its `working_set` is the one among which partners are sought. */
  #among = {};
  #sets = setFilter(this.#among, () => this.#find(this.#search));

  constructor(scene, handling, workingSet = "") {
    this.#among.working_set = workingSet;
    Object.assign(this, { scene, handling });
    scene.stage.world.append(this.mark);
    this.#method.addEventListener("change", ({ target }) => {
      if (target.matches("select")) target.blur(); // The page's own keys would go on choosing here.
      if (this.#search) this.#find(this.#search);
    });
  }

  tool = {
    label: t("Edge"),
    key: "E",
    hint: t("Mark both ends of a stretch of edge to see its best partners."),
    preview: (ends) => {
      const { piece, line } = this.#stretch(ends) ?? {};
      return piece && this.#drawn(piece, line);
    },
    done: async (ends) => {
      const { piece, line } = this.#stretch(ends) ?? {};
      if (!piece) throw new Refusal(t("Put a piece on the table first."));
      await this.#find({ id: idOf(piece), line });
    },
  };

  halfSignTool = {
    label: t("Half sign"),
    key: "H",
    hint: t("Click a sign that the break runs through, to look for its other half."),
    single: true,
    done: async ([point]) => {
      const { piece } = this.#stretch([point, point]) ?? {};
      if (!piece) throw new Refusal(t("Put a piece on the table first."));
      await this.findOtherHalf(piece.scan, apply(invert(piece.pose), point));
    },
  };

  /** Look for the other half of the sign at a point of a scan that lies on the table. */
  findOtherHalf(scan, point) {
    const own = this.handling.pieces.filter((piece) => piece.scan === scan);
    const piece = least(own, (one) => gapTo(this.scene.shapeOf(one).ring, point));
    return piece && this.#find({ id: idOf(piece), line: [], point });
  }

  get #piece() {
    return this.handling.pieces.find((piece) => idOf(piece) === this.#search?.id);
  }

  /** The partner that is being tried, with the rest of its group, posed on the table. */
  get ghosts() {
    const piece = this.#piece;
    const card = this.#tried;
    const own = piece && card?.pieces.find((one) => idOf(one) === idOf(piece));
    if (!own) return [];
    const onTable = compose(piece.pose, invert(own.pose));
    // Only the piece's own group stays where it lies. The partner's comes whole, even from elsewhere on the table.
    const isThere = (one) =>
      [this.#search.group, this.handling.pieces].every((all) => all.some((own) => idOf(own) === idOf(one)));
    return card.pieces
      .filter((one) => !isThere(one))
      .map((one) => ({ ...one, pose: compose(onTable, one.pose) }));
  }

  draw() {
    const piece = this.#piece;
    const cards = this.#search?.cards;
    fill(this.mark, piece && this.#drawn(piece, this.#search.line));
    if (!piece || !cards) return fill(this.element);
    const entry = (card) =>
      h(
        "button",
        {
          type: "button",
          "aria-current": card === this.#tried,
          "data-focus": card.id,
          onclick: () => this.#try(card),
        },
        card.whole ? h("img", { src: card.whole.picture, alt: "" }) : thumbnailOf(card.b),
        h("span", card.b.label),
        h("small", percent(card.probability)),
      );
    const step = (label, by, key, arrow) => {
      const other = cards[cards.indexOf(this.#tried) + by];
      return button(arrow, () => this.#try(other), {
        key,
        "aria-label": label,
        class: "plain",
        disabled: !other,
      });
    };
    const again = ({ target }) => {
      this.#anyRotation = target.checked;
      this.#find(this.#search);
    };
    const { point, more } = this.#search;
    const further = more && button(t("More"), () => this.#find(this.#search, cards.length), { class: "more" });
    fill(
      this.element,
      section(
        point ? t("The other half of this sign") : t("Partners of this edge"),
        row(
          button(t("Keep"), () => this.#keep(), { key: "Y", class: "primary", disabled: !this.#tried }),
          step(t("Previous"), -1, "K", "←"),
          step(t("Next"), 1, "J", "→"),
          button("×", () => this.close(), { class: "plain push", "aria-label": t("Close") }),
        ),
        checkbox(t("Pieces may be turned any way"), {
          checked: this.#anyRotation,
          "data-focus": "turned",
          onchange: again,
        }),
        !point && this.#method,
        h(
          "div",
          { class: "row filters" },
          propertyFilters(this.#limits, () => this.#find(this.#search)),
          this.#sets,
        ),
        h("div", { class: "picks partners" }, cards.map(entry), further),
        point && this.#tried && wholeSignWords(this.#tried),
        this.#tried?.findings.filter(({ kind }) => kind === "ISN").map(({ words }) => h("p", words)),
        this.#tried ? reasonsOf(this.#tried) : quiet(t("Nothing found")),
      ),
    );
    this.element.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }

  close() {
    this.#search = this.#tried = null;
    return this.handling.table.onchange();
  }

  #drawn = (piece, points) =>
    svg("polyline", { class: "stretch", points, transform: transformOf(piece.pose) });

  /** The piece whose edge is nearest both ends, and the shorter way between them, in its own frame. */
  #stretch(ends) {
    const edges = this.handling.pieces.flatMap((piece) => {
      const own = ends.map((end) => apply(invert(piece.pose), end));
      return this.scene.shapeOf(piece).rings.map((ring) => ({ piece, ring, own }));
    });
    const edge = least(edges, ({ ring, own }) => own.reduce((sum, end) => sum + gapTo(ring, end), 0));
    return edge && { piece: edge.piece, line: arcsOf(edge.ring, ...edge.own)[0] };
  }

  /** Search for a page of partners more than are `shown`, and try the first new one. */
  async #find({ id, line, point }, shown = 0) {
    const search = (this.#search = { id, line, point });
    this.#tried = null;
    this.handling.select([]);
    const { scan } = this.#piece;
    await dropLostSet(this.#among).then(this.#sets.refresh);
    const asked = { scan, any_rotation: this.#anyRotation, limits: this.#limits, ...this.#among, count: shown + PAGE };
    const method = this.#method.read();
    const [{ items, ...found }, group] = await Promise.all([
      point
        ? runJob("edges/other-halves", { ...asked, point_mm: point })
        : runJob("edges/partners", { ...asked, ...method, line_mm: line }),
      get(`scans/${scan}/group`),
    ]).catch((error) => {
      // EEM's options may be what was refused, so the panel stays for putting them right.
      if (point || method.method !== "eem") this.close();
      else if (search === this.#search) {
        search.cards = [];
        this.#try();
      }
      throw error;
    });
    Object.assign(search, found, { cards: items, group });
    if (search === this.#search) await this.#try(items[shown] ?? items[0]);
  }

  async #try(card) {
    this.#wanted = card;
    await this.scene.load(card?.pieces ?? []);
    if (card !== this.#wanted) return;
    this.#tried = card;
    await this.handling.table.onchange();
    if (card && !this.scene.stage.shows(this.scene.boxOf(this.ghosts))) this.scene.stage.fit();
  }

  #keep() {
    const table = this.handling.table;
    const kept = this.ghosts;
    const ids = new Set(kept.map(idOf));
    table.content.pieces = [...table.content.pieces.filter((piece) => !ids.has(idOf(piece))), ...kept];
    this.#search = this.#tried = null;
    this.handling.ids = ids;
    this.scene.stage.surface.focus();
    return table.commit();
  }
}
