// Choosing between the default method and a paper's, with that paper's options.

import { checkbox, field, h, row, select } from "./dom.js";
import { t } from "./words.js";

/** A field for the option `name`. Left empty, it has the server's default, which `usual` shows. */
const number = (name, label, usual, step = 1) =>
  field(label, h("input", { type: "number", min: 0, step, placeholder: usual, "data-option": name }));

const flag = (name, label) => checkbox(label, { "data-option": name });

/** A choice of two methods as [value, words], the second with `fields`. Its `read` gives what to send. */
function methodChoice(usual, paper, fields, chosen = {}) {
  const options = h("div", { class: "method" }, fields);
  const show = () => void (options.hidden = method.value === usual[0]);
  const method = select([usual, paper], chosen.method, { onchange: show });
  const controls = [...options.querySelectorAll("[data-option]")];
  const valueOf = ({ type, checked, value }) =>
    type === "checkbox" ? checked : type === "number" ? (value ? Number(value) : null) : value;
  for (const control of controls) {
    const value = chosen[control.dataset.option];
    if (value != null) control[control.type === "checkbox" ? "checked" : "value"] = value;
  }
  show();
  const read = () => ({
    method: method.value,
    ...Object.fromEntries(options.hidden ? [] : controls.map((one) => [one.dataset.option, valueOf(one)])),
  });
  return Object.assign(h("div", { class: "method" }, field(t("Method"), method), options), { read });
}

export const joinMethod = () =>
  methodChoice(
    ["learned", t("Learned")],
    ["eem", "EEM"],
    [
      row(
        number("eem_samples", t("Samples"), "12", 2),
        number("eem_step_mm", t("Step (mm)"), "—", "any"),
        number("eem_limit_mm", t("Limit (mm)"), "1.2", "any"),
      ),
      flag("equal_pixel", t("Space the samples along the edge, not on circles")),
    ],
  );

export function duplicateMethod() {
  const enhancements = [
    ["stretch", t("Stretch")],
    ["equalise", t("Equalise")],
  ];
  return methodChoice(
    ["learned", t("Learned")],
    ["dhf", "DHF"],
    [
      field(t("Spread the greys"), select(enhancements, "stretch", { "data-option": "enhancement" })),
      flag("every_pixel", t("Count every pixel of a region, which is slow")),
    ],
  );
}

/** `chosen` is what `read` gave earlier. */
export const handsMethod = (chosen) =>
  methodChoice(
    ["strokes", t("Strokes")],
    ["bone2vec", "Bone2Vec"],
    [
      row(number("dimensions", t("Dimension"), "680"), number("window", t("Window"), "8")),
      row(number("size_px", t("Size (pixels)"), "64"), number("epochs", t("Epochs"), "5")),
    ],
    chosen,
  );
