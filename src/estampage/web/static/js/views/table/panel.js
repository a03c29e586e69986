// The light table's side panel: the table's name, its pieces and how they look.

import { linkTo } from "../../lib/api.js";
import { button, field, fill, h, row, section, toggle } from "../../lib/dom.js";
import { decide } from "../../lib/log.js";
import { isHeldUp } from "../../lib/saving.js";
import { idOf } from "../../lib/scene.js";
import { t } from "../../lib/words.js";

const STATUSES = { saved: t("Saved"), unsaved: t("Saving…"), failed: t("Not saved"), deleted: t("Deleted") };

/** The table's name, whether it is saved, and the other tables. */
export function heading(table) {
  const rename = () => {
    table.content.name = title.value.trim() || t("Untitled");
    table.commit("name");
  };
  const title = h("input", {
    class: "title",
    "aria-label": t("Name of the table"),
    maxlength: 200,
    oninput: rename,
  });
  const status = h("small", { role: "status" });
  const chooser = h("select", { "aria-label": t("Open a table") });
  const remove = async () => {
    await table.save();
    await decide("DELETE", `tables/${table.id}`);
    location.replace("#/table");
  };
  const fresh = button(t("New"), () => (location = linkTo("table", { name: t("Untitled") })));
  const removal = button(t("Delete"), remove);
  const keep = button(t("Keep as a new table"), table.keepAnew);
  chooser.onchange = () => (location = linkTo("table", { id: chooser.value }));
  return {
    element: h("section", row(title, status), keep, row(chooser, fresh, removal)),
    draw() {
      const now = isHeldUp && table.status === "unsaved" ? "failed" : table.status;
      status.textContent = STATUSES[now] ?? "";
      status.className = ["failed", "deleted"].includes(now) ? "fault" : "";
      removal.disabled = ["new", "deleted"].includes(now);
      keep.hidden = now !== "deleted";
      if (document.activeElement !== title) title.value = table.content.name;
    },
    list(tables) {
      const others = tables
        .filter(({ id }) => id !== table.id)
        .map(({ id, name }) => h("option", { value: id }, name));
      fill(chooser, h("option", { hidden: true }, t("Open…")), others).disabled = !others.length;
    },
  };
}

/** Gives the panel's sections, and `draw` to update them. Sliders are kept, so that they can be dragged. */
export function tablePanel(scene, handling, seams) {
  const { table } = handling;
  const set = (changes, kind) => {
    Object.assign(table.content, changes);
    table.commit(kind);
  };
  const fade = (value) => {
    for (const piece of handling.meant) piece.opacity = value;
    table.commit("opacity");
  };
  const slider = (min, max, use) =>
    h("input", { type: "range", min, max, step: 0.05, oninput: ({ target }) => use(target.valueAsNumber) });
  const contrast = slider(0.5, 3, (value) => set({ contrast: value }, "contrast"));
  const opacity = slider(0.1, 1, fade);
  const inverted = toggle(t("Invert"), (on) => set({ inverted: on }), { key: "I" });
  const turned = toggle(t("Turn over"), (on) => set({ turned: on }), { key: "F" });
  const list = h("ul", { class: "laid" });
  const commands = h("div", { class: "row links" });

  function entry(piece) {
    const { scan } = scene.shapeOf(piece);
    const onclick = ({ shiftKey, ctrlKey, metaKey }) => {
      const adding = shiftKey || ctrlKey || metaKey;
      return handling.choose(piece, adding);
    };
    const degrees = Number(((piece.pose[0] * 180) / Math.PI).toFixed(1));
    return h(
      "li",
      h(
        "button",
        { type: "button", "aria-pressed": handling.ids.has(idOf(piece)), "data-focus": idOf(piece), onclick },
        h("span", scan.label),
        scan.unscaled && h("small", { class: "doubt" }, t("No scale")),
        handling.isRescaled(piece) && h("small", { class: "doubt" }, t("Scale changed")),
        h("small", `${degrees}°`),
      ),
    );
  }

  function draw() {
    const { content } = table;
    const { selected } = handling;
    const rest = content.pieces.filter((piece) => !selected.includes(piece));
    contrast.value = content.contrast;
    opacity.value = handling.meant[0]?.opacity ?? 1;
    inverted.ariaPressed = content.inverted;
    turned.ariaPressed = content.turned;
    fill(list, content.pieces.map(entry));
    fill(
      commands,
      button(t("Select all"), () => handling.select(content.pieces), {
        key: "Control+A",
        disabled: !content.pieces.length,
      }),
      button(
        t("Its group"),
        () => handling.select(seams.reached(selected, ({ status }) => status === "accepted")),
        {
          key: "G",
          disabled: !selected.length,
        },
      ),
      button(t("To front"), () => set({ pieces: [...rest, ...selected] }), { disabled: !selected.length }),
      button(t("Take off"), () => set({ pieces: rest }), {
        key: "Delete Backspace",
        disabled: !selected.length,
      }),
    );
  }

  const sections = [
    section(t("Pieces"), commands, list),
    seams.element,
    section(
      t("Appearance"),
      row(turned, inverted),
      field(t("Contrast"), contrast),
      field(t("Opacity"), opacity),
    ),
  ];
  return { sections, draw };
}
