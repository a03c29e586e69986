// The light table's side panel: the table's name, its pieces and how they look.

import { button, field, fill, h, row, section, toggle } from "../../lib/dom.js";
import { idOf } from "../../lib/scene.js";
import { t } from "../../lib/words.js";

/** Gives the panel's parts, and `draw` to bring them up to date. Sliders stay in place, so that they can be dragged. */
export function tablePanel(scene, handling) {
  const change = (kind, work) => (event) => (work(event.target?.value ?? event, handling.table.content), handling.table.commit(kind));
  const slider = (kind, min, max, work) => h("input", { type: "range", min, max, step: 0.05, oninput: change(kind, work) });
  const contrast = slider("contrast", 0.5, 3, (value, content) => (content.contrast = Number(value)));
  const opacity = slider("opacity", 0.1, 1, (value) => handling.meant.forEach((piece) => (piece.opacity = Number(value))));
  const inverted = toggle(t("Invert"), change(null, (on, content) => (content.inverted = on)), { key: "I" });
  const turned = toggle(t("Turn over"), change(null, (on, content) => (content.turned = on)), { key: "F" });
  const [list, commands] = [h("ul", { class: "laid" }), h("div", { class: "row links" })];

  function entry(piece) {
    const { scan } = scene.shapeOf(piece);
    const onclick = ({ shiftKey, ctrlKey, metaKey }) => {
      const adding = shiftKey || ctrlKey || metaKey;
      if (!adding) scene.stage.surface.focus();
      return handling.choose(piece, adding);
    };
    const degrees = Number(((piece.pose[0] * 180) / Math.PI).toFixed(1));
    return h("li", {}, h("button", { type: "button", "aria-pressed": handling.ids.has(idOf(piece)), "data-focus": idOf(piece), onclick },
      h("span", {}, scan.label), scan.unscaled && h("small", { class: "doubt" }, t("No scale")), h("small", {}, `${degrees}°`)));
  }

  function draw() {
    const [{ content }, { selected }] = [handling.table, handling];
    const rest = () => content.pieces.filter((piece) => !selected.includes(piece));
    contrast.value = content.contrast;
    opacity.value = handling.meant[0]?.opacity ?? 1;
    [inverted.ariaPressed, turned.ariaPressed] = [content.inverted, content.turned];
    fill(list, content.pieces.map(entry));
    fill(
      commands,
      button(t("Select all"), () => handling.select(content.pieces), { key: "Control+A", disabled: !content.pieces.length }),
      button(t("To front"), change(null, () => (content.pieces = [...rest(), ...selected])), { disabled: !selected.length }),
      button(t("Take off"), change(null, () => (content.pieces = rest())), { key: "Delete", disabled: !selected.length }),
    );
  }

  const sections = [
    section(t("Appearance"), row(turned, inverted), field(t("Contrast"), contrast), field(t("Opacity"), opacity)),
    section(t("Pieces"), commands, list),
  ];
  return { sections, draw };
}
