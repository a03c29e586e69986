// Where else a sign occurs: by its label, by a label that is typed, or by a picture.

import { Refusal, cropOf, get, linkTo, queryOf, send } from "../../lib/api.js";
import { button, fill, h, isEnter, quiet } from "../../lib/dom.js";
import { choose } from "../../lib/files.js";
import { Pages, drawnIn } from "../../lib/paging.js";
import { saveButton } from "../../lib/sets.js";
import { inTab } from "../../lib/state.js";
import { t } from "../../lib/words.js";

/** The picture that was last searched for. It lasts until a reload. */
let picture = null;

/** A question has a `label` and perhaps a sign to leave out, or the sign that hits look `like`, or a `file`. */
function readHits({ label, but, like, file }, start, count) {
  if (label) return get("signs/labelled", { label, but, start, count });
  if (like) return get(`scans/${like.scan}/signs/${like.sign}/alike`, { start, count });
  if (!file) return { items: [] };
  const form = new FormData();
  form.append("file", picture);
  return send("POST", `signs/alike?${queryOf({ start, count })}`, form);
}

function titleOf({ label, but, like, file }, total = 0) {
  if (label && but) return t("Elsewhere as {label} ({total})", { label, total });
  if (label) return t("Read as {label} ({total})", { label, total });
  if (file) return t("Signs that look like {name}", { name: file.name });
  return like && t("Signs that look alike");
}

export function occurrencePanel() {
  const [title, list] = [h("h3"), h("div", { class: "picks glyphs" })];
  const ways = h("div", { class: "segments" });
  let way = "label";
  let shown = {};
  let asked;
  /** A question that was typed, or whose hits are being followed, stays whichever sign is selected. */
  let pinned = inTab.get("occurrences");
  if (pinned?.file && !picture) pinned = null;

  const byShape = () => way === "shape" || !shown.sign?.label;

  function question() {
    const { scan, sign } = shown;
    if (pinned || !sign) return pinned ?? {};
    if (byShape()) return { like: { scan: scan.key, sign: sign.id } };
    return { label: sign.label, but: `${scan.key} ${sign.id}` };
  }

  function pin(now) {
    inTab.set("occurrences", (pinned = now));
    return drawQuestion();
  }

  const tile = ({ scan, sign, written, box_px: box }) =>
    h(
      "a",
      {
        href: linkTo("signs", { scan: scan.key, sign }),
        title: `${scan.label} ${written}`,
        "data-hit": `${scan.key} ${sign}`,
        onclick: () => pin(question()),
      },
      h("img", { src: cropOf(scan, box), alt: "", loading: "lazy" }),
      h("small", scan.label),
    );
  const drawTiles = drawnIn(list, tile);

  function markSelected() {
    for (const one of list.children) one.ariaCurrent = one.dataset.hit === `${shown.scan?.key} ${shown.sign?.id}`;
  }

  function drawHits(items) {
    const { total, refusal } = hits.answer;
    const words = titleOf(question(), total);
    fill(title, words);
    toSet.hidden = !items.length;
    if (items.length) drawTiles(items);
    else fill(list, words && quiet(refusal ?? t("Nothing found")));
    markSelected();
  }

  const inWords = (error) =>
    error instanceof Refusal ? { items: [], refusal: error.message } : Promise.reject(error);
  const read = async (start, count) => Promise.resolve(readHits(question(), start, count)).catch(inWords);
  const hits = new Pages(read, drawHits, { size: 24, question: () => ["occurrences", question()] });

  function drawQuestion() {
    const option = (name, label) =>
      button(label, () => ((way = name), drawQuestion()), {
        "aria-pressed": byShape() === (name === "shape"),
        disabled: name === "label" && !shown.sign?.label,
      });
    fill(ways, option("label", t("Same reading")), option("shape", t("Look alike")));
    ways.hidden = Boolean(pinned) || !shown.sign;
    clear.hidden = !pinned;
    markSelected();
    return asked !== (asked = JSON.stringify(question())) && hits.reload();
  }

  // A label has all its hits. A likeness has no end, so it gives those that are shown.
  const fragments = ({ label }) =>
    label ? get("signs/labelled/fragments", { label }) : hits.items.map(({ scan }) => scan.key);
  const toSet = saveButton(() => fragments(question()), { class: "plain push", hidden: true });
  const search = (label) => pin(label ? { label } : null);
  const input = h("input", {
    type: "search",
    "aria-label": t("Find a sign by its label"),
    placeholder: t("Find a sign"),
    value: pinned?.but ? "" : pinned?.label,
    onkeydown: (event) => isEnter(event) && search(input.value.trim()),
    oninput: () => input.value || search(""),
  });
  const searchPicture = ([[name, file]]) => {
    picture = file;
    return pin({ file: { name, size: file.size, changed: file.lastModified } });
  };
  const byPicture = button(t("Picture…"), () => choose(searchPicture, { multiple: false, accept: "image/*" }));
  const clear = button("×", () => search((input.value = "")), { class: "plain", "aria-label": t("Close") });

  return {
    element: h(
      "section",
      { class: "elsewhere" },
      h("div", { class: "row entry" }, input, byPicture, clear),
      ways,
      h("div", { class: "row" }, title, toSet),
      h("div", { class: "wall" }, list, hits.end),
    ),
    draw({ scan }, sign) {
      shown = { scan, sign };
      drawQuestion();
    },
    refresh: () => hits.reload(),
  };
}
