// Searching the transcriptions and drafts: for a phrase, or for a fragment's parallels, partners or losses.

import { Refusal, download, get, linkTo, queryOf } from "../lib/api.js";
import { blank, button, field, fill, h } from "../lib/dom.js";
import { chooseTexts } from "../lib/files.js";
import { runJob } from "../lib/jobs.js";
import { decide } from "../lib/log.js";
import { ask } from "../lib/notices.js";
import { Pages, drawnIn } from "../lib/paging.js";
import { saveButton } from "../lib/sets.js";
import { Typing } from "../lib/state.js";
import { t } from "../lib/words.js";
import { filterBar } from "./review/filters.js";
import { concordanceLine, parallelCard, partnerCard, restoredCard } from "./text-hits.js";

const KINDS = {
  phrase: {
    label: t("Phrase"),
    asks: t("A phrase, such as 王?曰"),
    title: t("Find a phrase"),
    advice: t(
      "In a phrase, ? is any one sign, * any run of signs, ^ the start and $ the end. AND, OR and NOT combine phrases. Any spelling is found.",
    ),
    draw: concordanceLine,
  },
  parallels: {
    label: t("Parallels"),
    asks: t("The id of a fragment"),
    title: t("Find the parallels of a fragment"),
    advice: t("Other bones that share its rare wording may show what it has lost."),
    draw: parallelCard,
  },
  partners: {
    label: t("Partners by text"),
    asks: t("The id of a fragment"),
    title: t("Find the other pieces of its bone"),
    advice: t("Pieces of one bone repeat each other's wording, dates and diviners. No picture is needed."),
    draw: partnerCard,
  },
  restore: {
    label: t("Lost signs"),
    asks: t("The id of a fragment"),
    title: t("See what its inscriptions may have lost"),
    advice: t("Each proposal cites its grounds: a parallel, a mirrored pair or the calendar."),
    draw: restoredCard,
  },
};

async function editVariants() {
  const { groups: seen } = await get("variants");
  const list = h("textarea", { name: "groups", rows: 8, placeholder: "戓=馘" }, seen.join("\n"));
  const submit = ({ groups }) =>
    decide("PUT", "variants", { seen, groups: groups.split(/\r?\n/).filter((one) => one.trim()) });
  const content = field(t("Signs that searches take for one word, a group to a line"), list);
  ask(t("Variant spellings"), content, { confirm: t("Save"), submit });
}

export async function show(root, given, visit) {
  const asked = Object.keys(given).length ? given : visit.last;
  let { kind = "phrase", words = "", ...filters } = asked;
  if (!Object.hasOwn(KINDS, kind)) kind = "phrase";
  const chosen = () => Object.fromEntries(Object.entries(filters).filter(([, value]) => value));
  const isAsked = () => words || (kind === "phrase" && Object.keys(chosen()).length);
  const query = new Typing(t("Search"), { type: "search", class: "wide" });
  const kinds = h("div", { class: "segments" });
  const list = h("ul", { class: kind === "phrase" ? "hits concordance" : "hits" });
  const above = h("div");
  const count = h("span", { class: "quiet", role: "status" });
  const saving = button(
    t("Save the table"),
    () =>
      download(
        `${t("Texts")}.xlsx`,
        "GET",
        `texts/${kind}/table?${queryOf({ ...chosen(), words, start: hits.items.length - 1, count: 1 })}`,
      ),
    { class: "push" },
  );
  // A phrase has all its hits. A ranking has no end, so it gives those that are shown.
  const toSet = saveButton(() =>
    kind === "phrase"
      ? get("texts/phrase/fragments", { ...chosen(), words })
      : hits.items.map(({ fragment }) => fragment),
  );
  const drawHits = drawnIn(list, KINDS[kind].draw, (hit) => hit.name);
  const read = (start, count) =>
    isAsked() ? runJob(`texts/${kind}?${queryOf({ ...chosen(), words, start, count })}`) : { items: [] };
  const hits = new Pages(read, draw, { size: 24, question: () => ["texts", kind, words, chosen()] });

  function draw(items) {
    const { total, own } = hits.answer;
    const { title, advice } = KINDS[kind];
    drawHits(items);
    count.textContent = total && kind === "phrase" ? t("Found: {total}", { total }) : "";
    toSet.hidden = saving.hidden = !items.length || kind === "restore";
    fill(
      above,
      own &&
        h(
          "div",
          { class: "own-text" },
          h("strong", own.name),
          own.text.map((line) => h("p", { class: "text" }, line)),
        ),
      !items.length && blank(isAsked() ? t("Nothing found") : title, advice),
    );
    visit.remember({ kind, words, ...chosen() });
  }

  async function search() {
    const option = ([name, { label }]) =>
      button(label, () => (location = linkTo("texts", { kind: name, ...carried(name) })), {
        "aria-pressed": name === kind,
      });
    const carried = (name) => (name === "phrase" || kind === "phrase" || !words ? {} : { words });
    fill(kinds, Object.entries(KINDS).map(option));
    query.show(`texts ${kind}`, words).placeholder = KINDS[kind].asks;
    await hits.reload().catch((error) => {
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
  const typedFilter = (name, label) => {
    const onchange = ({ target }) => {
      filters[name] = target.value.trim();
      return search();
    };
    return h("input", { "aria-label": label, placeholder: label, size: 7, value: filters[name] ?? "", onchange });
  };
  const filterChoices = filterBar(filters, search, { probability: false });
  const tools = h(
    "div",
    { class: "bar" },
    kind === "phrase" && [
      typedFilter("diviner", t("Diviner")),
      typedFilter("date", t("Day")),
      filterChoices,
    ],
    button(t("Variant spellings"), editVariants, { class: "plain push" }),
    button(t("Import transcriptions"), chooseTexts),
  );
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
      toSet,
    ),
    tools,
    h("div", { class: "wall" }, above, list, hits.end),
  );
  if (!words) query.element.focus();
  visit.refresh = () => Promise.all([search(), filterChoices.refresh()]);
  await search();
}
