// The queue: one candidate at a time, and a key for each verdict.

import { get, linkTo } from "../../lib/api.js";
import { refreshed } from "../../lib/changes.js";
import { blank, button, fill, h, isEnter, quiet, row } from "../../lib/dom.js";
import { runJob } from "../../lib/jobs.js";
import { decide, undoButton } from "../../lib/log.js";
import { Pages, drawnIn } from "../../lib/paging.js";
import { dropLostSet, saveButton, setFilter } from "../../lib/sets.js";
import { setup } from "../../lib/setup.js";
import { Typing } from "../../lib/state.js";
import { t } from "../../lib/words.js";
import { exportPieces } from "../export.js";
import { openOnTable } from "../table/document.js";
import { evidenceOf, standingOf } from "./evidence.js";
import { askSearch, filterBar, searchButtons } from "./filters.js";
import { inPose, knownButtons, readKnown } from "./known.js";
import { outlookOf } from "./outlook.js";
import { pictureKinds } from "./pictures.js";

const QUEUES = [
  ["open", t("To review")],
  ["join", t("Joins")],
  ["duplicate", t("Duplicates")],
  ["known", t("Known")],
  ["groups", t("Groups")],
  ["deferred", t("Deferred")],
  ["decided", t("Decided")],
];
const PAGE = 24;
const LOADED_AHEAD = 2;
const LOW = 8;
/** After a card has come up unasked, a key that was meant for the one before decides nothing. */
const SURPRISE_MS = 700;
const PATIENT_MS = 1500;

/** Cards that agree in this show the same picture. */
const lookOf = ({ id, seen, pieces }) => JSON.stringify([id, seen, pieces]);

/** Shows a `queue`, or the partners of a `fragment`. */
export async function show(root, given, visit) {
  const state = Object.keys(given).length
    ? { queue: "open", ...given }
    : { queue: "open", ...visit.last, fragment: "" };
  const kindOf = pictureKinds();
  const tabs = h("div", { class: "segments" });
  const list = h("ol", { class: "queue", "aria-label": t("Queue") });
  const outlook = outlookOf();
  const pictures = h("div", { class: "pictures" });
  const evidence = h("div", { class: "evidence" });
  const reasons = h("div", { class: "reasons" });
  const actions = h("div", { class: "bar verdicts" });
  const note = new Typing(t("Note"), { placeholder: t("Note, kept with the verdict") });
  const cards = new Pages(read, drawList, { size: PAGE, question: () => linkTo("review", state) });
  const filters = filterBar(state, () => open({}));
  const sets = setFilter(state, () => open({}));
  const partnersAndOwn = () => cards.items.flatMap(({ a, b }) => [a.key, b.key]);
  const partnerTools = h("span", { class: "row", hidden: true }, sets, saveButton(partnersAndOwn));
  const ofKnown = knownButtons();
  const nothing = h("div", { class: "wall", hidden: true });
  const waiting = blank(t("Bringing the candidates up to date"), t("This may take some minutes."));
  const ahead = h("aside", { class: "ahead" }, outlook.element, h("div", { class: "wall" }, list, cards.end));
  const foot = h("div", { class: "foot" }, reasons, note.element);
  const panel = h("aside", { class: "dossier" }, h("div", { class: "panel" }, evidence), foot);
  const desk = h(
    "div",
    { class: "middle", hidden: true },
    h("div", { class: "columns" }, ahead, pictures, panel),
    actions,
  );
  const undoing = button(t("Undo"), () => undoButton.click(), { key: "U", class: "plain" });
  // `shown` is set only once the pictures are up, so that no key decides on a card that has not been seen.
  let current = null;
  let shown = null;

  async function read(start, count) {
    await dropLostSet(state);
    const { queue, fragment, ...chosen } = state;
    if (fragment) return runJob("search/partners", { fragment, working_set: state.working_set, count: start + count });
    // Verdicts made elsewhere move the rest up, so a later page starts a little early.
    const early = Math.min(start, LOW, setup.limits.page - count);
    const query = { ...chosen, start: start - early, count: count + early };
    return queue === "known" ? readKnown(query) : get(`queue/${queue}`, query);
  }

  const placeOf = (card) => cards.items.findIndex(({ id }) => id === card?.id);

  async function open(changes) {
    Object.assign(state, changes);
    current = shown = null;
    drawTabs();
    const slow = setTimeout(showWaiting, PATIENT_MS);
    await refresh().finally(() => {
      clearTimeout(slow);
      waiting.remove();
    });
    drawTabs();
  }

  /** Reading the queue searches again what has changed, or what the cache has lost. */
  function showWaiting() {
    if (!desk.hidden || state.fragment) return;
    fill(nothing, waiting);
    nothing.hidden = false;
  }

  /** Read the list anew, and go to the card `id`. Without one, the card in view stays if it can. */
  async function refresh(id) {
    const before = cards.items;
    const items = await cards.reload();
    const wanted = items.find((card) => card.id === (id ?? current?.id));
    // The pose that was turned to stays in view, or the next key would confirm another.
    if (wanted?.pose && wanted.id === current?.id && current.pose?.number) return showPose(current, 0);
    if (wanted || !current) return go(wanted ?? cards.chosen ?? items[0], { isUnasked: !id && Boolean(current) });
    const { kind, a, b, status } = current;
    const now = a && (await get(`cards/${kind}/${a.key}/${b.key}`).catch(() => null));
    if (!current || placeOf(current) >= 0) return;
    const place = Math.max(
      0,
      before.findIndex(({ id }) => id === current.id),
    );
    // A card that has only slipped down the list, or that has a note typed on it, stays in view.
    const isAsBefore = now?.status === status && (now.pose || !current.pose);
    if (now?.id === current.id && (isAsBefore || note.isChanged)) {
      cards.set(cards.items.toSpliced(place, 0, now));
      return go(now);
    }
    return go(cards.heirOf(current.id, before), { isUnasked: true });
  }

  function drawTabs() {
    const tab = ([queue, label]) =>
      button(label, () => open({ queue, fragment: "" }).then(filters.refresh), {
        "aria-pressed": !state.fragment && queue === state.queue,
      });
    const name = state.fragment && cards.answer.own?.label;
    const partners = name && button(t("Partners of {name}", { name }), null, { "aria-pressed": true });
    fill(tabs, QUEUES.map(tab), partners);
    filters.hidden = Boolean(state.fragment);
    partnerTools.hidden = !state.fragment;
    ofKnown.hidden = filters.hidden || state.queue !== "known";
  }

  const drawEntries = drawnIn(list, ({ id, title, standing, isCurrent }) => {
    const onclick = () => go(cards.items[placeOf({ id })]);
    const properties = { type: "button", "aria-current": isCurrent, "data-focus": id, title, onclick };
    return h("li", h("button", properties, h("span", title), h("small", standing)));
  });

  function drawList() {
    const { items, answer } = cards;
    drawEntries(
      items.map((card) => ({
        id: card.id,
        title: card.title,
        standing: standingOf(card),
        isCurrent: card.id === current?.id,
      })),
    );
    outlook.draw(items.slice(Math.max(0, placeOf(current))), answer);
  }

  async function go(card, { isUnasked = false } = {}) {
    const isSame = card && shown && lookOf(card) === lookOf(shown);
    current = card;
    shown = isSame ? card : null;
    desk.hidden = !card;
    nothing.hidden = Boolean(card);
    visit.remember(state);
    cards.choose(card?.id);
    if (!card) return showNothing();
    note.show(`note ${card.id}`);
    drawList();
    drawActions(card);
    if (!isSame) list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
    const kind = kindOf(card);
    const loaded = await kind.load(card).catch((error) => {
      if (current === card) [pictures, evidence].forEach((part) => fill(part));
      throw error;
    });
    if (current !== card) return;
    fill(pictures, kind.element);
    if (!isSame) kind.show(card, loaded);
    fill(evidence, evidenceOf(card, loaded));
    if (isUnasked && !isSame) await new Promise((resolve) => setTimeout(resolve, SURPRISE_MS));
    if (current === card) shown = card;
    const next = cards.items.slice(placeOf(card) + 1);
    for (const one of next.slice(0, LOADED_AHEAD))
      kindOf(one)
        .load(one)
        .catch(() => {});
    if (next.length < LOW && !state.fragment) cards.more();
  }

  function showNothing() {
    const isNarrowed = !state.fragment && filters.querySelector(".chosen");
    const canSearch = ["open", "join", "duplicate"].includes(state.queue) && !state.fragment && !isNarrowed;
    const words = canSearch
      ? t("Search the collection, and the best candidates appear here with their evidence.")
      : isNarrowed
        ? t("No pair passes these filters.")
        : !ofKnown.hidden && (cards.answer.notices?.join(" ") || t("No known join waits for its pose."));
    fill(actions, undoing); // Its key also takes back the verdict that emptied the queue.
    fill(reasons);
    fill(nothing, blank(t("Nothing here to review"), words, canSearch && searchButtons()));
  }

  function drawActions(card) {
    const step = (label, by, key) => {
      const other = () => cards.items[placeOf(card) + by];
      return button(label, () => other() && go(other()), { key, class: "plain", "data-repeats": true });
    };
    const isOpen = card.a && !card.pose && !["accepted", "rejected"].includes(card.status);
    const verdicts = [
      card.pose && button(t("Confirm this pose"), () => rule("accepted"), { key: "A", class: "accept" }),
      card.pose?.count > 1 && button(t("Another pose"), () => showPose(card, 1), { key: "P" }),
      isOpen && button(t("Accept"), () => rule("accepted"), { key: "A", class: "accept" }),
      isOpen && button(t("Reject"), () => rule("rejected"), { key: "R" }),
      isOpen && !card.status && button(t("Defer"), () => rule("deferred"), { key: "D" }),
      card.decided && button(t("Retract"), () => rule("retracted")),
    ];
    const laid = card.pieces?.length ? card.pieces : [card.a, card.b].map(({ key }) => ({ scan: key }));
    const others = [
      undoing,
      button(t("Light table"), () => openOnTable(card.title, laid), { key: "T", class: "plain" }),
      card.pieces?.length &&
        button(t("Export"), () => exportPieces(card.title, card.pieces, { upright: true }), {
          key: "X",
          class: "plain",
        }),
    ];
    const reason = ([label, sentence], at) =>
      button(label, () => rule("rejected", sentence), { key: String(at + 1), title: sentence });
    fill(actions, row(step(t("Previous"), -1, "K"), step(t("Next"), 1, "J")), row(verdicts), row(others));
    fill(
      reasons,
      isOpen && card.kind === "join" && [quiet(t("Reject because of")), setup.reasons.map(reason)],
    );
    foot.hidden = !card.a;
  }

  /** Read a known join's card anew, in the pose so many `further` on. */
  async function showPose(card, further) {
    if (further) shown = null;
    const next = await inPose(card, card.pose.number + further).catch(() => null);
    if (current === card) return go(next ?? card);
  }

  /** The next card comes up at once, while the verdict takes its turn. A refused one comes back. */
  async function rule(ruling, reason = "") {
    const card = shown;
    if (!card) return;
    const { kind, a, b, b_to_a: pose, overlay, seen } = card;
    const verdict = { kind, a: a.key, b: b.key, b_to_a: pose, overlay, seen, ruling };
    const isSimple = ["rejected", "deferred"].includes(ruling) && !state.fragment;
    const decided = note.submit((typed) =>
      decide(
        "POST",
        "verdicts",
        { ...verdict, note: `${reason} ${typed}`.trim() },
        // An accepted pair may settle others: those within one group, or of one bone.
        { about: { id: card.id, typed }, isDrawn: isSimple && cards.items.length > 1 },
      ),
    );
    const place = placeOf(card);
    cards.set(cards.items.filter(({ id }) => id !== card.id));
    go(cards.items[place] ?? cards.items.at(-1));
    try {
      await decided;
    } catch (error) {
      await refreshed();
      const now = (await get(`cards/${kind}/${a.key}/${b.key}`).catch(() => null)) ?? card;
      const others = cards.items.filter(({ id }) => id !== card.id);
      cards.set(others.toSpliced(Math.max(0, placeOf(current)), 0, { ...now, id: card.id }));
      go(cards.items[placeOf(card)], { isUnasked: true });
      throw error;
    }
  }

  note.element.addEventListener(
    "keydown",
    (event) => (isEnter(event) || event.key === "Escape") && note.element.blur(),
  );
  fill(
    root,
    h("div", { class: "bar" }, tabs, filters, partnerTools, ofKnown, button(t("Search…"), askSearch, { class: "push" })),
    desk,
    nothing,
  );
  visit.refresh = (undone) => {
    kindOf.expire();
    if (undone?.typed) Typing.offer(`note ${undone.id}`, undone.typed);
    return Promise.all([refresh(undone?.id), filters.refresh(), sets.refresh()]);
  };
  await open({});
}
