// A piece on the drawing of a plastron. Choosing a plate puts the position on record.

import { field, h, quiet, section, select, svg } from "../../lib/dom.js";
import { decide } from "../../lib/log.js";
import { t } from "../../lib/words.js";

export function shellSection(scan, { words, choices, chosen, on_plastron: onPlastron, plates, grooves, piece }) {
  const choose = (position) => decide("PUT", `scans/${scan.key}/shell`, { position });
  const plate = ({ name, label, share, ring: points }) =>
    svg(
      "polygon",
      { points, class: "plate", "fill-opacity": 0.55 * share, onclick: () => choose(name) },
      svg("title", label),
    );
  const drawing = svg(
    "svg",
    { class: "shell", viewBox: "-0.42 -0.03 0.84 1.06", role: "img", "aria-label": t("Plastron") },
    plates.map(plate),
    grooves.map((points) => svg("polyline", { points })),
    piece && svg("polygon", { points: piece, class: "placed" }),
  );
  const options = [["", "—"], ...choices];
  const onchange = ({ target }) => choose(target.value);
  return section(
    t("Position"),
    onPlastron && drawing,
    words && !chosen && h("p", words),
    piece && quiet(t("The outline is where the machine would lay the piece.")),
    field(t("On record"), select(options, chosen, { onchange, "data-focus": "position" })),
  );
}
