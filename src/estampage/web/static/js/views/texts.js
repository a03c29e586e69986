// Searching the transcriptions and drafts: for a phrase, or for the parallels of a fragment.

import { Refusal, cropOf, download, linkTo, queryOf, thumbnailOf } from "../lib/api.js";
import { blank, button, fill, h, percent, svg } from "../lib/dom.js";
import { frameOf } from "../lib/geometry.js";
import { runJob } from "../lib/jobs.js";
import { Pages, drawnIn } from "../lib/paging.js";
import { Typing } from "../lib/state.js";
import { t } from "../lib/words.js";

const KINDS = {
  phrase: {
    label: t("Phrase"),
    asks: t("A phrase, such as 王?曰"),
    title: t("Find a phrase"),
    advice: t(
      "In a phrase, ? is any one sign and * any run of signs. Transcriptions and drafts are searched in any spelling.",
    ),
  },
  parallels: {
    label: t("Parallels"),
    asks: t("The id of a fragment"),
    title: t("Find the parallels of a fragment"),
    advice: t("Other bones that share its rare wording may show what it has lost."),
  },
};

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

function hitOf(hit) {
  const { name, fragment, scans, sign, parts, typed, score } = hit;
  const place = scans.length
    ? linkTo("signs", { scan: scans[0].key, sign })
    : linkTo("fragment", { scan: fragment });
  const parallels = h(
    "a",
    { href: linkTo("texts", { kind: "parallels", words: fragment }) },
    t("Parallels"),
  );
  return h(
    "li",
    h("a", { class: "pictures", href: place, tabindex: -1, "aria-hidden": true }, pictureOf(hit)),
    h(
      "div",
      h(
        "p",
        { class: "row" },
        h("a", { href: place }, h("strong", name)),
        !typed && h("small", { class: "doubt" }, t("Draft")),
        score !== null && h("small", percent(score)),
      ),
      h(
        "p",
        { class: "text" },
        parts.map(([text, matches]) => (matches ? h("mark", text) : text)),
      ),
      h("small", parallels),
    ),
  );
}

export async function show(root, given, visit) {
  let { kind = "phrase", words = "", count: shownBefore } = Object.keys(given).length ? given : visit.last;
  const query = new Typing(t("Search"), { type: "search", class: "wide" });
  const kinds = h("div", { class: "segments" });
  const list = h("ul", { class: "hits" });
  const above = h("div");
  const count = h("span", { class: "quiet", role: "status" });
  const saving = button(
    t("Save the table"),
    () =>
      download(
        `${t("Texts")}.xlsx`,
        "GET",
        `texts/${kind}/table?${queryOf({ words, start: hits.items.length - 1, count: 1 })}`,
      ),
    { class: "push" },
  );
  const drawHits = drawnIn(list, hitOf);
  const read = (start, count) =>
    words ? runJob(`texts/${kind}?${queryOf({ words, start, count })}`) : { items: [] };
  const hits = new Pages(read, draw, 24);

  function draw(items) {
    const { total, own } = hits.answer;
    const { title, advice } = KINDS[kind];
    drawHits(items);
    count.textContent = total ? t("Found: {total}", { total }) : "";
    saving.hidden = !items.length;
    fill(
      above,
      own &&
        h(
          "div",
          { class: "own-text" },
          h("strong", own.name),
          own.text.map((line) => h("p", { class: "text" }, line)),
        ),
      !items.length && blank(words ? t("Nothing found") : title, advice),
    );
    visit.remember({ kind, words }, { count: items.length });
  }

  async function search(many = 0) {
    const option = ([name, { label }]) =>
      button(label, () => (location = linkTo("texts", { kind: name })), { "aria-pressed": name === kind });
    fill(kinds, Object.entries(KINDS).map(option));
    query.show(`texts ${kind}`, words).placeholder = KINDS[kind].asks;
    await hits.reload(many).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      hits.answer = { more: false };
      hits.set([]);
      fill(hits.end);
      fill(above, blank(t("Nothing found"), error.message));
    });
  }

  const onsubmit = (event) => {
    event.preventDefault();
    return query.submit((typed) => (words = typed.trim())).then(() => search());
  };
  if (!Object.hasOwn(KINDS, kind)) kind = "phrase";
  fill(
    root,
    h(
      "form",
      { class: "bar", onsubmit },
      kinds,
      query.element,
      h("button", { class: "primary" }, t("Search")),
      count,
      saving,
    ),
    h("div", { class: "wall" }, above, list, hits.end),
  );
  if (!words) query.element.focus();
  visit.refresh = () => search(hits.items.length);
  await search(shownBefore);
}
