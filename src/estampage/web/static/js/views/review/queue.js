// The queue: one candidate at a time, and a key for each verdict.

import { get, remember } from "../../lib/api.js";
import { blank, button, checkbox, field, fill, h, latest, quiet, row, select } from "../../lib/dom.js";
import { runJob } from "../../lib/jobs.js";
import { announceChange, decide, undoButton } from "../../lib/log.js";
import { ask } from "../../lib/notices.js";
import { t } from "../../lib/words.js";
import { openOnTable } from "../table/document.js";
import { evidenceOf, standingOf } from "./evidence.js";
import { pictureKinds } from "./pictures.js";

const QUEUES = [
  ["open", t("To review")],
  ["join", t("Joins")],
  ["duplicate", t("Duplicates")],
  ["groups", t("Groups")],
  ["deferred", t("Deferred")],
  ["decided", t("Decided")],
];
const LOADED_AHEAD = 2;
const LOW = 10;

/** Where the person was, for when they come back from the light table. */
const left = { queue: "open", id: null };

async function searchJoins() {
  const { books } = await get("fragments", { count: 1 });
  const content = [
    field(
      t("Book"),
      select([["", t("All books")], ...Object.keys(books).map((book) => [book, book])], "", { name: "book" }),
    ),
    field(
      t("Method"),
      select(
        [
          ["learned", t("Learned")],
          ["eem", "EEM"],
        ],
        "learned",
        { name: "method" },
      ),
    ),
    checkbox(t("Pieces may be turned any way"), { name: "turned" }),
    quiet(t("The search runs in the background. If you cancel it, it goes on later from where it stopped.")),
  ];
  const submit = ({ turned, ...rest }) =>
    void runJob("search/joins", { ...rest, any_rotation: Boolean(turned) }).then(() => announceChange());
  ask(t("Search for joins"), content, { confirm: t("Search"), submit });
}

const searches = (kind) => [
  button(t("Search for duplicates"), () => runJob("search/duplicates").then(() => announceChange())),
  button(t("Search for joins"), searchJoins, { class: kind }),
];

export async function show(root, { queue = left.queue, fragment }, view) {
  const kindOf = pictureKinds();
  const tabs = h("div", { class: "segments" });
  const list = h("ol", { class: "queue", "aria-label": t("Queue") });
  const pictures = h("div", { class: "pictures" });
  const evidence = h("div", { class: "evidence" });
  const actions = h("div", { class: "bar verdicts" });
  const note = h("input", { placeholder: t("Note, kept with the verdict"), "aria-label": t("Note") });
  const panel = h("aside", { class: "panel" }, evidence, note);
  const desk = h("div", { class: "middle" }, h("div", { class: "columns" }, list, pictures, panel), actions);
  const nothing = h("div", { class: "wall", hidden: true });
  const fetchCards = latest(() => (fragment ? runJob("search/joins", { fragment }) : get(`queue/${queue}`)));
  const loadPictures = latest((card) => kindOf(card).load(card));
  // `shown` is set only once the pictures are up, so that no key decides on a card that has not been seen.
  let cards = [];
  let current = null;
  let shown = null;
  let ruled = new Set();

  async function refresh(id = current?.id) {
    const choose = (name) => () => {
      queue = name;
      fragment = null;
      remember("review", { queue });
      refresh(null);
    };
    fill(
      tabs,
      QUEUES.map(([name, label]) =>
        button(label, choose(name), { "aria-pressed": !fragment && name === queue }),
      ),
      fragment && button(t("Partners of {fragment}", { fragment }), () => {}, { "aria-pressed": true }),
    );
    ruled = new Set();
    cards = await fetchCards();
    await go(cards.find((card) => card.id === id) ?? cards[0]);
  }

  /** Take in what a verdict has changed, without moving from the card in view. */
  async function topUp() {
    ruled = new Set();
    const fresh = (await fetchCards()).filter((card) => !ruled.has(card.id));
    const same = fresh.findIndex((card) => card.id === current?.id);
    cards = same < 0 ? fresh : fresh.with(same, current);
    return same < 0 ? go(cards[0]) : showList();
  }

  function showList() {
    const entry = (card) =>
      h(
        "li",
        h(
          "button",
          {
            type: "button",
            "aria-current": card === current,
            "data-focus": card.id,
            onclick: () => go(card),
          },
          h("span", { title: card.title }, card.title),
          h("small", standingOf(card)),
        ),
      );
    fill(list, cards.map(entry));
    list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }

  async function go(card) {
    if (card?.id !== current?.id) note.value = "";
    current = card;
    shown = null;
    desk.hidden = !card;
    nothing.hidden = Boolean(card);
    Object.assign(left, { queue, id: card?.id });
    if (!card) {
      fill(actions);
      const words = t("Search the collection, and the best candidates appear here with their evidence.");
      return fill(nothing, blank(t("Nothing here to review"), words, searches("primary")));
    }
    showList();
    showActions(card);
    const kind = kindOf(card);
    const loaded = await loadPictures(card).catch((error) => {
      fill(pictures);
      fill(evidence);
      throw error;
    });
    if (pictures.firstChild !== kind.element) fill(pictures, kind.element);
    kind.show(card, loaded);
    fill(evidence, evidenceOf(card));
    shown = card;
    note.hidden = !card.a;
    for (const next of cards.slice(cards.indexOf(card) + 1).slice(0, LOADED_AHEAD)) {
      kindOf(next)
        .load(next)
        .catch(() => {});
    }
  }

  function showActions(card) {
    const step = (label, by, key) => {
      const other = () => cards[cards.indexOf(card) + by];
      return button(label, () => other() && go(other()), {
        key,
        class: "plain",
        "data-repeats": true,
        disabled: !other(),
      });
    };
    const verdicts = card.decided
      ? button(t("Retract"), () => rule(""))
      : card.a && [
          button(t("Accept"), () => rule("accepted"), { key: "A", class: "accept" }),
          button(t("Reject"), () => rule("rejected"), { key: "R" }),
          card.status !== "deferred" && button(t("Defer"), () => rule("deferred"), { key: "D" }),
        ];
    const laid = card.pieces?.length ? card.pieces : [card.a, card.b].map(({ key }) => ({ scan: key }));
    const others = [
      button(t("Undo"), () => undoButton.click(), { key: "U", class: "plain" }),
      button(t("Light table"), () => openOnTable(card.title, laid), { key: "T", class: "plain" }),
    ];
    fill(actions, row(step(t("Previous"), -1, "K"), step(t("Next"), 1, "J")), row(verdicts), row(others));
  }

  async function rule(ruling) {
    const card = shown;
    if (!card) return;
    shown = null;
    const verdict = {
      kind: card.kind,
      a: card.a.key,
      b: card.b.key,
      b_to_a: card.b_to_a,
      seen: card.status,
      ruling,
      note: note.value,
    };
    await decide("POST", "verdicts", verdict, card.id).catch((error) => {
      refresh();
      throw error;
    });
    ruled.add(card.id);
    const place = cards.findIndex(({ id }) => id === card.id);
    cards = cards.filter(({ id }) => id !== card.id);
    await go(current?.id === card.id ? (cards[place] ?? cards.at(-1)) : current);
    // An accepted pair may settle others: those within one group, or of one bone.
    if (!fragment && (ruling === "accepted" || cards.length < LOW)) await topUp();
  }

  note.addEventListener("keydown", ({ key, isComposing }) => key === "Enter" && !isComposing && note.blur());
  fill(root, h("div", { class: "bar" }, tabs, h("span", { class: "row push" }, searches())), desk, nothing);
  desk.hidden = true;
  view.refresh = (id) => refresh(id ?? undefined);
  await refresh(left.id);
}
