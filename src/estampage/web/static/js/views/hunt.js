// The hunt: one fragment beside its parallels, its partners by text and its neighbours, all at one scale.

import { Refusal, get, linkTo, queryOf, thumbnailOf } from "../lib/api.js";
import { blank, button, facts, fill, h, quiet, row } from "../lib/dom.js";
import { runJob } from "../lib/jobs.js";
import { Pages, drawnIn } from "../lib/paging.js";
import { afterSaving } from "../lib/saving.js";
import { addToSet, askToSave } from "../lib/sets.js";
import { Typing } from "../lib/state.js";
import { t } from "../lib/words.js";

const LISTS = {
  parallels: t("Parallels"),
  partners: t("Partners by text"),
  neighbours: t("Same script, neighbouring place"),
};
/** In pixels to the millimetre. The first scale is the largest at which the hunted piece fits its room. */
const [LEAST_SCALE, USUAL_SCALE, MOST_SCALE] = [0.5, 3.5, 8];
const ROOM_PX = 230;

const goTo = (view, query) => (location = linkTo(view, query));

/** A picture is never shrunk to fit. One that is too large for its card scrolls. */
function pictureOf({ scan }) {
  if (!scan) return quiet(t("No picture yet"));
  const image = thumbnailOf(scan);
  scan.size_mm?.forEach((mm, axis) => image.style.setProperty(axis ? "--height-mm" : "--width-mm", mm));
  const doubt = !scan.size_mm && h("small", { class: "doubt" }, t("Not to scale"));
  return h("div", { class: scan.size_mm ? "picture scaled" : "picture" }, image, doubt);
}

const textOf = ({ text }) =>
  h(
    "p",
    { class: "text" },
    text.map(([part, isShared]) => (isShared ? h("mark", part) : part)),
  );

const nameOf = ({ id, name, scan }) => h("a", { href: linkTo("fragment", { scan: scan?.key ?? id }) }, name);

export async function show(root, given, visit) {
  let { fragment = "", scale } = given.fragment ? given : visit.last;
  let own;
  /** The key of each ticked fragment, with that of its scan. */
  const ticked = new Map();
  const name = new Typing(t("The id of a fragment"), { type: "search", placeholder: t("The id of a fragment") });
  const start = h("aside", { class: "start" });
  const selection = h("div", { class: "bar selection", hidden: true });
  const readOwn = afterSaving(() => get("hunt", { fragment }));
  const lists = Object.entries(LISTS).map(column);
  const columns = h(
    "div",
    { class: "columns" },
    start,
    lists.map(({ element }) => element),
  );
  const slider = h("input", {
    type: "range",
    min: LEAST_SCALE,
    max: MOST_SCALE,
    step: 0.1,
    "aria-label": t("Magnification"),
    oninput: () => setScale(slider.value),
  });

  const ownSet = () => t("Hunt of {id}", { id: own.name });
  const layBeside = (scans) => goTo("table", { add: [own.scan?.key, ...scans].filter(Boolean).join() });
  const searchAmong = async (keys) =>
    goTo("review", { fragment: own.scan.key, working_set: await addToSet(ownSet(), keys) });

  function setScale(pxPerMm) {
    root.style.setProperty("--px-per-mm", (slider.value = scale = pxPerMm));
    visit.remember({ fragment, scale });
  }

  function tick(pairs, isTicked) {
    for (const [key, scan] of pairs) isTicked ? ticked.set(key, scan) : ticked.delete(key);
    for (const box of columns.querySelectorAll("[data-key]")) box.checked = ticked.has(box.dataset.key);
    const [keys, scans] = [[...ticked.keys()], [...ticked.values()].filter(Boolean)];
    fill(
      selection,
      h("strong", t("{count} selected", { count: keys.length })),
      button(t("Put on the light table"), () => layBeside(scans), { disabled: !scans.length }),
      button(t("Try their edges"), () => searchAmong(keys), { disabled: !(own.scan && scans.length) }),
      button(t("Save to a set"), () => askToSave(keys, ownSet())),
      button(t("Clear selection"), () => tick([...ticked], false), { class: "plain push", key: "Escape" }),
    ).hidden = !keys.length;
  }

  function card(lead) {
    const { id, scan, figure, reasons, relation } = lead;
    const box = h("input", {
      type: "checkbox",
      "data-key": id,
      "aria-label": t("Select {id}", { id: lead.name }),
      checked: ticked.has(id),
      onchange: () => tick([[id, scan?.key]], box.checked),
    });
    return h(
      "li",
      row(box, h("strong", nameOf(lead)), h("small", { class: "push" }, figure)),
      relation && h("small", { class: "doubt" }, relation),
      pictureOf(lead),
      lead.text.length && textOf(lead),
      reasons && quiet(reasons),
      h(
        "div",
        { class: "row links" },
        scan && button(t("Lay beside"), () => layBeside([scan.key])),
        scan && own.scan && !relation && button(t("Try its edges"), () => searchAmong([id])),
        button(t("Hunt"), () => goTo("hunt", { fragment: lead.name, scale })),
      ),
    );
  }

  function column([which, title]) {
    const [list, note] = [h("ul"), quiet()];
    const drawCards = drawnIn(list, card);
    const all = button(t("Select all"), () => tick(leads.answer.all, true), { class: "plain push", hidden: true });
    // One list may have nothing to go by, such as a text, while the others have.
    const read = (start, count) =>
      runJob(`hunt/${which}?${queryOf({ fragment, start, count })}`).catch((error) => {
        if (!(error instanceof Refusal)) throw error;
        return { items: [], cause: error.message };
      });
    const draw = (items) => {
      drawCards(items);
      all.hidden = !items.length;
      fill(note, !items.length && (leads.answer.cause ?? t("Nothing found")));
    };
    const leads = new Pages(read, draw, { size: 20, question: () => ["hunt", which, fragment] });
    const wall = h("div", { class: "wall" }, note, list, leads.end);
    return { leads, element: h("section", { class: "leads", "aria-label": title }, row(h("h3", title), all), wall) };
  }

  function drawStart() {
    // With fragments ticked, the edge is searched among those alone.
    const onTable = (tool) => async () => {
      const working_set = ticked.size > 0 && (await addToSet(ownSet(), [...ticked.keys()]));
      goTo("table", { add: own.scan.key, tool, working_set });
    };
    const setLink = (working_set) => h("a", { href: linkTo("collection", { working_set }) }, working_set);
    fill(
      start,
      h("h2", nameOf(own)),
      pictureOf(own),
      h("small", { class: "ruler" }, "10 mm"),
      textOf(own),
      facts([...own.traits, own.sets.length && [t("Working set"), row(own.sets.map(setLink))]]),
      own.scan &&
        row(
          button(t("Find partners"), () => goTo("review", { fragment: own.scan.key })),
          button(t("Search an edge"), onTable("E")),
          own.scan.medium !== "photograph" && button(t("Complete a half sign"), onTable("H")),
        ),
    );
  }

  async function refresh() {
    const advice = t("Its parallels, its partners by text and pieces of its script and place stand side by side.");
    if (!fragment) return fill(root, bar, blank(t("Hunt from one fragment"), advice));
    try {
      own = await readOwn();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return fill(root, bar, blank(t("Nothing found"), error.message));
    }
    const fitting = ROOM_PX / Math.max(...(own.scan?.size_mm ?? [1]));
    setScale(Number(scale) || Math.max(LEAST_SCALE, Math.min(USUAL_SCALE, Math.floor(10 * fitting) / 10)));
    name.show("hunt", own.name);
    drawStart();
    fill(root, bar, columns, selection);
    await Promise.all(lists.map(({ leads }) => leads.reload()));
  }

  const onsubmit = (event) => {
    event.preventDefault();
    return name.submit((typed) => goTo("hunt", { fragment: typed.trim() }));
  };
  const bar = h(
    "form",
    { class: "bar", onsubmit },
    name.show("hunt", fragment),
    h("button", { class: "primary" }, t("Hunt")),
    fragment && h("label", { class: "row push" }, h("span", { class: "quiet" }, t("Magnification")), slider),
  );
  visit.refresh = refresh;
  await refresh();
  if (!fragment) name.element.focus();
}
