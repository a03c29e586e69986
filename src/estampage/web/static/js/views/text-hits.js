// How each kind of result of a search of the texts is drawn.

import { cropOf, linkTo, thumbnailOf } from "../lib/api.js";
import { facts, h, percent, svg } from "../lib/dom.js";
import { frameOf } from "../lib/geometry.js";
import { t } from "../lib/words.js";

/** The matching signs in their surroundings if they have boxes, and otherwise the whole piece. */
function pictureOf({ scans, boxes_px: boxes, frame_px: frame }) {
  if (!frame) return scans.slice(0, 3).map(thumbnailOf);
  return svg(
    "svg",
    { viewBox: Object.values(frameOf(frame)), "aria-hidden": true },
    svg("image", { href: cropOf(scans[0], frame), ...frameOf(frame) }),
    boxes.map((box) => svg("rect", frameOf(box))),
  );
}

const placeOf = ({ scans, sign, fragment }) =>
  scans.length ? linkTo("signs", { scan: scans[0].key, sign }) : linkTo("fragment", { scan: fragment });

const pictureLink = (hit) =>
  h("a", { class: "pictures", href: placeOf(hit), tabindex: -1, "aria-hidden": true }, pictureOf(hit));

const marked = (parts) => parts.map(([text, matches]) => (matches ? h("mark", text) : text));

const heading = (hit, figure) =>
  h(
    "p",
    { class: "row" },
    h("a", { href: placeOf(hit) }, h("strong", hit.name)),
    hit.typed === false && h("small", { class: "doubt" }, t("Draft")),
    hit.source && h("small", `[${hit.source}]`),
    figure && h("small", figure),
  );

const searchLink = (kind, words, label) => h("a", { href: linkTo("texts", { kind, words }) }, label);

const onward = ({ fragment }) =>
  h(
    "small",
    { class: "row" },
    searchLink("parallels", fragment, t("Parallels")),
    searchLink("partners", fragment, t("Partners by text")),
    searchLink("restore", fragment, t("Lost signs")),
    h("a", { href: linkTo("hunt", { fragment }) }, t("Hunt")),
  );

const card = (hit, ...content) => h("li", hit.scans.length > 0 && pictureLink(hit), h("div", content, onward(hit)));

export function concordanceLine(hit) {
  const [before, after] = hit.aligned.map((parts) => h("p", { class: "text" }, marked(parts)));
  before.classList.add("before");
  return h("li", pictureLink(hit), heading(hit), before, after, onward(hit));
}

export const parallelCard = (hit) =>
  card(hit, heading(hit, percent(hit.score)), h("p", { class: "text" }, marked(hit.parts)));

export const partnerCard = (hit) =>
  card(
    hit,
    heading(hit, hit.score.toFixed(1)),
    hit.text.map((line) => h("p", { class: "text" }, line)),
    h("p", { class: "quiet" }, hit.reasons.join(" ")),
  );

export function restoredCard({ label, restored, formula, signs }) {
  const proposal = ({ context, candidates, grounds, cited }) =>
    h(
      "div",
      h(
        "p",
        { class: "row" },
        h("strong", context),
        candidates.map(([sign, share]) => h("span", `${sign} ${percent(share)}`)),
        cited.map((id) => h("small", h("a", { href: linkTo("fragment", { scan: id }) }, id))),
      ),
      grounds.map((ground) => h("p", { class: "quiet" }, ground)),
    );
  const parts = restored.split(/(⟦.*?⟧)/).map((text, place) => [text, place % 2]);
  return h(
    "li",
    h("div", h("strong", label), h("p", { class: "text" }, marked(parts)), facts(formula), signs.map(proposal)),
  );
}
