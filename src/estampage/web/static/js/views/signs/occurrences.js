// Where else a sign occurs: by its label, by a label that is typed, or by a picture.

import { cropOf, get, linkTo, queryOf, send } from "../../lib/api.js";
import { button, fill, h, isEnter, quiet } from "../../lib/dom.js";
import { choose } from "../../lib/files.js";
import { Pages, drawnIn } from "../../lib/paging.js";
import { t } from "../../lib/words.js";

const tile = ({ scan, sign, written, box_px: box }) =>
  h(
    "a",
    { href: linkTo("signs", { scan: scan.key, sign }), title: `${scan.label} ${written}` },
    h("img", { src: cropOf(scan, box), alt: "", loading: "lazy" }),
    h("small", scan.label),
  );

/** `titleOf(answer)` heads what `read(start, count)` finds. */
function gallery(titleOf, read) {
  const [title, list] = [h("h3"), h("div", { class: "picks glyphs" })];
  const drawTiles = drawnIn(list, tile);
  const draw = (items) => {
    fill(title, titleOf(found.answer));
    return items.length ? drawTiles(items) : fill(list, quiet(t("Nothing found")));
  };
  const found = new Pages(read, draw, 24);
  found.reload();
  return h("section", title, list, found.end);
}

const labelled = (label, but) =>
  gallery(
    ({ total }) =>
      but
        ? t("Elsewhere as {label} ({total})", { label, total })
        : t("Read as {label} ({total})", { label, total }),
    (start, count) => get("signs/labelled", { label, but, start, count }),
  );

function pictured(file) {
  const form = new FormData();
  form.append("file", file);
  return gallery(
    () => t("Signs that look like {name}", file),
    (start, count) => send("POST", `signs/alike?${queryOf({ start, count })}`, form),
  );
}

/** What was searched for stays listed as the person follows its hits. */
let searched = null;

export function occurrencePanel() {
  const results = h("div");
  const ways = h("div", { class: "segments" });
  let way = "label";
  let shown = {};

  function search(what) {
    searched = what;
    fill(results, typeof what === "string" ? what && labelled(what) : pictured(what));
    ways.hidden = Boolean(what) || !shown.sign;
    clear.hidden = !what;
    if (!what) drawSign();
  }

  function drawSign() {
    const { scan, sign } = shown;
    const byShape = way === "shape" || !sign?.label;
    const option = (name, label) =>
      button(label, () => ((way = name), drawSign()), {
        "aria-pressed": byShape === (name === "shape"),
        disabled: name === "label" && !sign?.label,
      });
    fill(ways, option("label", t("Same reading")), option("shape", t("Look alike"))).hidden = !sign;
    const alike = (start, count) => get(`scans/${scan.key}/signs/${sign.id}/alike`, { start, count });
    fill(
      results,
      sign &&
        (byShape
          ? gallery(() => t("Signs that look alike"), alike)
          : labelled(sign.label, `${scan.key} ${sign.id}`)),
    );
  }

  const label = t("Find a sign by its label");
  const input = h("input", {
    type: "search",
    "aria-label": label,
    placeholder: t("Find a sign"),
    value: typeof searched === "string" ? searched : "",
    onkeydown: (event) => isEnter(event) && search(input.value.trim()),
    oninput: () => input.value || search(""),
  });
  const byPicture = button(t("Picture…"), () =>
    choose(([[, file]]) => search(file), { multiple: false, accept: "image/*" }),
  );
  const clear = button("×", () => search((input.value = "")), {
    class: "plain",
    "aria-label": t("Close"),
    hidden: true,
  });
  if (searched) search(searched);

  function draw({ scan }, sign) {
    const name = JSON.stringify([scan.key, sign?.id, sign?.label]);
    if (name === shown.name) return;
    shown = { name, scan, sign };
    if (!searched) drawSign();
  }

  return {
    element: h(
      "section",
      { class: "elsewhere" },
      h("div", { class: "row entry" }, input, byPicture, clear),
      ways,
      results,
    ),
    draw,
  };
}
