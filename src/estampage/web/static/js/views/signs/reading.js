// The side panel of the signs: the transcription, a sign's candidates and its other occurrences.

import { linkTo } from "../../lib/api.js";
import { button, h, percent, quiet, section, svg } from "../../lib/dom.js";
import { boxOf, frameOf } from "../../lib/geometry.js";
import { t } from "../../lib/words.js";

const linesOf = (signs) => Object.values(Object.groupBy(signs, (sign) => sign.line));

/** The ids of each line once a sign has taken one step. From a line's end it steps into the next line. */
function stepped(signs, sign, by) {
  const lines = linesOf(signs).map((line) => line.map(({ id }) => id));
  const at = lines.findIndex((line) => line.includes(sign.id));
  const line = lines[at];
  const place = lines[at].indexOf(sign.id);
  line.splice(place, 1);
  if (place + by >= 0 && place + by <= line.length) line.splice(place + by, 0, sign.id);
  else if (lines[at + by]) lines[at + by].splice(by < 0 ? Infinity : 0, 0, sign.id);
  else lines.splice(at + Math.max(by, 0), 0, [sign.id]);
  return lines.filter((one) => one.length);
}

/** The ids of each line once a new one starts at a sign. */
const broken = (signs, sign) =>
  linesOf(signs)
    .flatMap((line) =>
      line.indexOf(sign) > 0 ? [line.slice(0, line.indexOf(sign)), line.slice(line.indexOf(sign))] : [line],
    )
    .map((line) => line.map(({ id }) => id));

export function transcription({ signs, transcription: text }, selected, { choose, reorder, remove }) {
  if (!signs.length) {
    return section(t("Transcription"), quiet(t("No signs yet. Have them found, or draw a box.")));
  }
  const chip = (sign) =>
    button(sign.written, () => choose(sign), {
      class: sign.confirmed ? "confirmed" : null,
      "aria-pressed": sign === selected,
      "data-focus": sign.id,
    });
  return section(
    t("Transcription"),
    h(
      "ol",
      { class: "lines" },
      linesOf(signs).map((line) => h("li", line.map(chip))),
    ),
    h(
      "div",
      { class: "row links" },
      selected && [
        button(t("Earlier"), () => reorder(stepped(signs, selected, -1))),
        button(t("Later"), () => reorder(stepped(signs, selected, 1))),
        button(t("New line"), () => reorder(broken(signs, selected))),
        button(t("Delete"), () => remove(selected), { key: "Delete" }),
      ],
      button(t("Copy"), () => navigator.clipboard.writeText(text)),
    ),
  );
}

export function candidates({ scan, catalogue }, sign, confirm) {
  const { x, y, width, height } = frameOf(boxOf(sign.polygon_px));
  const picture = svg(
    "svg",
    { viewBox: [x, y, width, height], class: "crop", "aria-hidden": true },
    svg(
      "svg",
      { viewBox: [x, y, width, height], x, y, width, height },
      svg("image", {
        href: `api/scans/${scan.key}/picture`,
        ...frameOf(scan.box_px),
        preserveAspectRatio: "none",
      }),
    ),
  );
  const own = h("input", {
    "aria-label": t("Your reading"),
    placeholder: t("Your reading"),
    value: sign.confirmed,
  });
  const onsubmit = (event) => {
    event.preventDefault();
    own.blur();
    confirm(own.value);
  };
  const candidate = ({ label, belief, example }, at) =>
    h(
      "button",
      {
        type: "button",
        "aria-current": label === sign.confirmed,
        "aria-keyshortcuts": at < 9 ? at + 1 : null,
        "data-focus": `candidate ${at}`,
        onclick: () => confirm(label),
      },
      h("img", { src: `api/catalogue/examples/${example}?${catalogue.version}`, alt: "" }),
      h("span", { title: label }, label),
      h("small", percent(belief)),
    );
  return section(
    t("Candidates"),
    h(
      "form",
      { class: "row reading", onsubmit },
      picture,
      own,
      h("button", { "data-focus": "confirm" }, t("Confirm")),
    ),
    !catalogue.name && quiet(t("Choose a catalogue to see candidates.")),
    sign.unfamiliar && h("p", { class: "doubt" }, t("This sign is unlike anything in the catalogue.")),
    h("div", { class: "picks glyphs candidates" }, sign.candidates.map(candidate)),
  );
}

export function occurrences({ count, labelled, alike }, { label }) {
  const one = ({ scan, sign, picture }) =>
    h(
      "a",
      { href: linkTo("signs", { scan: scan.key, sign: sign.id }), title: `${scan.label} ${sign.written}` },
      h("img", { src: picture, alt: "" }),
      h("small", scan.label),
    );
  const gallery = (title, found) =>
    found.length && section(title, h("div", { class: "picks glyphs" }, found.map(one)));
  return [
    gallery(t("Elsewhere as {label} ({count})", { label, count }), labelled),
    gallery(t("Signs that look alike"), alike),
  ];
}
