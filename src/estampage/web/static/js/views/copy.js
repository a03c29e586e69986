// A scan's hand copy over its picture: erasing, adding strokes, and confirming.

import { download, get, linkTo } from "../lib/api.js";
import { refreshed } from "../lib/changes.js";
import { button, checkbox, field, fill, h, quiet, row, section, select, svg } from "../lib/dom.js";
import { decide } from "../lib/log.js";
import { showPage } from "../lib/page.js";
import { toolButtons } from "../lib/pen.js";
import { picker } from "../lib/picker.js";
import { afterSaving } from "../lib/saving.js";
import { Stage } from "../lib/stage.js";
import { creditOf, t } from "../lib/words.js";

const ERASERS_MM = ["0.4", "1", "2.5", "6"];

/** `scan` is a scan's key, or any name of a fragment or of one side. */
export async function show(root, { scan: key }, visit) {
  const stage = new Stage(t("Hand copy"), { margin: 24 });
  const drawing = stage.world.appendChild(svg("g"));
  const scans = picker(t("Find a scan"), (scan) => {
    key = scan.key;
    stage.surface.focus();
    return refresh();
  });
  const read = afterSaving(() => get(`scans/${encodeURIComponent(key)}/copy`));
  const [back, title, state] = [h("a", { class: "back" }), h("h2"), h("section", { "aria-live": "polite" })];
  const commands = h("span", { class: "row push" });
  const hidden = new Set();
  let copy;
  /** How many of this view's changes are not drawn yet. Until they are, there is nothing to confirm. */
  let unsaved = 0;

  async function refresh() {
    copy = await read();
    key = copy.scan.key;
    scans.mark(key);
    visit.remember({ scan: key });
    showPage(stage, copy.scan, copy.box_px ?? copy.scan.box_px);
    draw();
  }

  /** Send a change. `ahead` stands for it on the stage until the copy has been read again. */
  async function change(method, path, body, ahead) {
    if (ahead) stage.world.append(ahead);
    unsaved++;
    drawCommands();
    try {
      await decide(method, `scans/${copy.scan.key}/copy${path}`, body).finally(refreshed);
    } finally {
      ahead?.remove();
      unsaved--;
      drawCommands();
    }
  }

  function draw() {
    drawing.setAttribute("transform", `scale(${1 / copy.scan.mm_per_px})`);
    fill(
      drawing,
      copy.layers
        .filter(({ name }) => !hidden.has(name))
        .map(({ name, pen_mm: width, path }) => svg("path", { class: `ink-${name}`, "stroke-width": width, d: path })),
    );
    back.href = linkTo("fragment", { scan: key });
    fill(back, `← ${copy.scan.label}`);
    fill(title, t("Hand copy of {label}", copy.scan));
    fill(
      state,
      h("p", { class: copy.confirmed ? "" : "doubt" }, standing(copy)),
      copy.confirmation && quiet(creditOf(copy.confirmation)),
      copy.notes.map((note) => quiet(note)),
      row(
        copy.confirmation && button(t("Withdraw the confirmation"), () => change("DELETE", "/confirmation")),
        (copy.confirmation || copy.unconfirmed_edits) && button(t("Start again"), () => change("DELETE", "")),
      ),
    );
    drawCommands();
  }

  function drawCommands() {
    const name = (alone) => (alone ? copy.scan.label : t("{label} and its group", copy.scan));
    const save = (alone) => download(`${name(alone)}.svg`, "GET", `scans/${copy.scan.key}/copy/svg?alone=${alone}`);
    fill(
      commands,
      button(t("Save as SVG"), () => save(true), { disabled: unsaved > 0 }),
      copy.in_group && button(t("Save its group"), () => save(false), { disabled: unsaved > 0 }),
      button(t("Confirm"), () => change("PUT", "/confirmation", { seen: copy.seen }), {
        class: "primary",
        disabled: copy.confirmed || unsaved > 0,
      }),
    );
  }

  const boxes = {};
  function showLayer(name, isShown) {
    isShown ? hidden.delete(name) : hidden.add(name);
    boxes[name].querySelector("input").checked = isShown;
    draw();
  }

  const line = (points) => svg("polyline", { class: "stroke", points });
  const pen = (layer, label, shortcut) => ({
    label,
    key: shortcut,
    hint: t("Drag along a line, or click its points and press Enter."),
    free: true,
    stays: true,
    preview: line,
    taken: () => showLayer(layer, true),
    done: (points) => change("POST", "/strokes", { layer, line_px: points }, line(points)),
  });
  const eraserWidth = select(
    ERASERS_MM.map((mm) => [mm, `${mm} mm`]),
    "1",
  );
  const swept = (points) =>
    svg("path", { class: "swept", "stroke-width": eraserWidth.value / stage.mmPerUnit, d: `M${points[0]}L${points}` });
  const eraser = {
    label: t("Erase"),
    key: "E",
    hint: t("Click or drag over what is wrong. Hidden layers are spared."),
    free: true,
    dabs: true,
    stays: true,
    preview: swept,
    done(points) {
      const layers = copy.layers.map(({ name }) => name).filter((name) => !hidden.has(name));
      const erasure = { path_px: points, radius_mm: eraserWidth.value / 2, layers };
      return layers.length && change("POST", "/erasures", erasure, swept(points));
    },
  };

  const fade = ({ target }) => {
    stage.element.style.setProperty("--picture", target.value);
    stage.element.classList.toggle("on-paper", target.value < 0.4);
  };
  const strength = h("input", { type: "range", min: 0, max: 1, step: 0.05, value: 1, oninput: fade });

  key ??= visit.last.scan ?? (await scans.first)?.key;
  await refresh();
  for (const { name, label } of copy.layers) {
    boxes[name] = checkbox(label, { checked: true, onchange: ({ target }) => showLayer(name, target.checked) });
    boxes[name].append(h("i", { class: `ink-${name}` }));
  }
  const tools = toolButtons(stage, [
    { label: t("Look"), key: "V" },
    eraser,
    pen("signs", t("Draw a sign"), "S"),
    pen("cracks", t("Draw a crack"), "C"),
    pen("outline", t("Draw the edge"), "O"),
  ]);
  fill(
    root,
    h("div", { class: "bar" }, back, tools, commands),
    h(
      "div",
      { class: "columns" },
      scans.element,
      stage.element,
      h(
        "aside",
        { class: "panel" },
        title,
        state,
        section(t("Layers"), Object.values(boxes), field(t("Picture beneath"), strength)),
        field(t("Eraser"), eraserWidth),
      ),
    ),
  );
  scans.mark(key);
  visit.refresh = () => Promise.all([refresh(), scans.refresh()]);
}

function standing({ confirmed, confirmation, unconfirmed_edits: count }) {
  if (confirmed) return t("Confirmed.");
  if (confirmation) return t("Changed since it was confirmed. Confirm it again.");
  return count
    ? t("Traced by the machine, and not confirmed. Corrections: {count}.", { count })
    : t("Traced by the machine, and not confirmed.");
}
