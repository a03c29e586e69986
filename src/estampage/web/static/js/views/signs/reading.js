// The selected sign: its candidates, a field for one's own reading, and its place in the order.

import { linkTo } from "../../lib/api.js";
import { button, fill, h, percent, quiet, svg } from "../../lib/dom.js";
import { boxOf, centreOf, frameOf } from "../../lib/geometry.js";
import { Typing } from "../../lib/state.js";
import { t } from "../../lib/words.js";

function cropped(scan, sign) {
  const frame = frameOf(boxOf(sign.polygon_px));
  const viewBox = Object.values(frame);
  const page = svg("image", {
    href: `api/scans/${scan.key}/picture`,
    ...frameOf(scan.box_px),
    preserveAspectRatio: "none",
  });
  return svg("svg", { viewBox, class: "crop", "aria-hidden": true }, svg("svg", { viewBox, ...frame }, page));
}

function otherHalfButton(scan, sign) {
  const half = centreOf(boxOf(sign.polygon_px)).map((at) => (at * scan.mm_per_px).toFixed(1));
  const href = linkTo("table", { add: scan.key, half: half.join() });
  return scan.medium !== "photograph" && button(t("Find its other half"), () => (location.hash = href));
}

/** `confirm(sign, label)`, `reorder(sign, how)` and `remove(sign)` are the view's. */
export function signPanel({ confirm, reorder, remove }) {
  const own = new Typing(t("Your reading"));
  const submit = h("button", t("Confirm"));
  let sign;
  const onsubmit = (event) => {
    event.preventDefault();
    own.element.blur();
    // An empty field stands for the reading that it shows in grey.
    return own.submit((typed) => confirm(sign, typed.trim() || sign.label || null));
  };
  const form = h("form", { class: "row entry reading", onsubmit });
  const element = h("section");

  function draw({ scan, choice, inscriptions }, selected) {
    sign = selected;
    if (!sign) return fill(element, inscriptions.length && quiet(t("Select a sign to see its candidates.")));
    const at = inscriptions.findIndex(({ signs }) => signs.includes(sign));
    const candidate = ({ label, belief, example }, place) =>
      h(
        "button",
        {
          type: "button",
          "aria-current": label === sign.confirmed,
          "aria-keyshortcuts": place < 9 ? place + 1 : null,
          "data-focus": `candidate ${place}`,
          onclick: () => own.discard() ?? confirm(sign, label),
        },
        example !== null &&
          h("img", { src: `api/scans/${scan.key}/examples/${example}?${choice.version}`, alt: "" }),
        h("span", { title: label }, label),
        h("small", percent(belief)),
      );
    const command = (label, how, possible = true, key) =>
      possible && button(label, () => reorder(sign, how), { key });
    own.show(`reading ${scan.key} ${sign.id}`, sign.confirmed).placeholder = sign.label || t("Your reading");
    fill(form, cropped(scan, sign), own.element, submit);
    fill(
      element,
      form,
      sign.broken && !sign.label && h("p", { class: "doubt" }, t("Too much of this sign is lost to read it.")),
      sign.unfamiliar && h("p", { class: "doubt" }, t("This sign is unlike anything in the catalogue.")),
      sign.typed &&
        sign.typed !== sign.confirmed &&
        quiet(t("The typed transcription has {label} here.", { label: sign.typed })),
      h("div", { class: "picks glyphs candidates" }, sign.candidates.map(candidate)),
      h(
        "div",
        { class: "row links" },
        command(t("Earlier"), "earlier"),
        command(t("Later"), "later"),
        sign.confirmed && button(t("Clear the reading"), () => confirm(sign, "")),
        otherHalfButton(scan, sign),
        button(t("Delete"), () => remove(sign), { key: "Delete" }),
      ),
      h("h3", t("Inscription {number}", { number: at + 1 })),
      h(
        "div",
        { class: "row links" },
        command(t("Read the other way"), "reverse", inscriptions[at].signs.length > 1, "R"),
        command(t("Start a new one here"), "split", inscriptions[at].signs[0] !== sign),
        command(t("Join to the one before"), "merge", at > 0),
        command(t("Leave the order to the machine"), "release", inscriptions[at].ordered_by === "person"),
      ),
    );
  }

  return { element, draw };
}
