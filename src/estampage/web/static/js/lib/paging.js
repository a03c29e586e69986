// Long lists. Each says how far it goes, fetches more as its end comes into view, and keeps the person's place.

import { button, fill, h } from "./dom.js";
import { goToPlace, keepPlace, measurePlace, placeAt, scrollerOf } from "./places.js";
import { afterSaving } from "./saving.js";
import { setup } from "./setup.js";
import { t } from "./words.js";

const NOTE_SCROLL_AFTER_MS = 100;
const KEPT_HEIRS = 12;

export class Pages {
  items = [];
  /** The server's latest answer: { items, more } and whatever else it says, perhaps a `total`. */
  answer = { more: false };
  /** Put this right after the list. */
  end = h("div", { class: "list-end" });
  #reloading = null;
  /** The question that the drawn items answer, as JSON. */
  #answered = null;
  /** The place to go to as soon as the list is on the page. */
  #awaitedPlace = null;
  /** The ids of the chosen item and of those after it, which stand in for it if it goes. */
  #chosenIds = [];
  #scroller = null;
  #scrollTimer;

  /**
   * `read(start, count)` asks the server. `draw(items)` is told of every change. Each item has an `id`.
   * `question()` names the list and its filters. Each question keeps its own place for as long as the tab lives.
   */
  constructor(read, draw, { size = 40, question } = {}) {
    const nameless = crypto.randomUUID();
    Object.assign(this, { read, draw, size, question: question ?? (() => nameless) });
    this.watcher = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && this.more());
    new ResizeObserver(() => this.#arrive()).observe(this.end);
  }

  get #list() {
    return this.end.previousElementSibling;
  }

  #fetch = afterSaving(async (isAnew) => {
    const question = JSON.stringify(this.question());
    let items = isAnew ? [] : this.items;
    const before = question === this.#answered ? this.items.length : placeAt(question)?.count;
    const wanted = isAnew ? Math.max(before ?? 0, this.size) : items.length + this.size;
    for (let start = items.length; ;) {
      const answer = await this.read(start, Math.min(wanted - start, setup.limits.page));
      const known = new Set(items.map(({ id }) => id));
      items = [...items, ...answer.items.filter(({ id }) => !known.has(id))];
      start += answer.items.length;
      if (start >= wanted || !answer.more || !answer.items.length) return [items, answer, question];
    }
  });

  /** Read the list anew, and show it at the place that its question had last. */
  async reload() {
    const own = (this.#reloading = this.#load(true));
    try {
      return await own;
    } finally {
      if (this.#reloading === own) this.#reloading = null;
    }
  }

  more = () => this.#reloading ?? (this.answer.more && this.#load(false));

  /** Change the list ahead of the server. */
  set(items) {
    this.items = items;
    this.draw(items);
  }

  /** Note the item that the person is working on, as a part of their place. */
  choose(id) {
    const at = this.items.findIndex((item) => item.id === id);
    this.#chosenIds = at < 0 ? [] : this.items.slice(at, at + KEPT_HEIRS).map((item) => item.id);
    this.#notePlace();
  }

  /** The item that was last chosen under this question, or else the next that is still there. */
  get chosen() {
    return this.#chosenIds.map((id) => this.items.find((item) => item.id === id)).find(Boolean);
  }

  /** Give the item `id` as it now is or, if it is gone, the one that takes its place in the list `before`. */
  heirOf(id, before) {
    const present = new Map(this.items.map((item) => [item.id, item]));
    const at = Math.max(0, before.findIndex((item) => item.id === id));
    const next = before.slice(at).find((item) => present.has(item.id));
    return present.get(id) ?? present.get(next?.id) ?? this.items[at] ?? this.items.at(-1);
  }

  async #load(isAnew) {
    this.watcher.disconnect();
    const [items, answer, question] = await this.#fetch(isAnew);
    const { more, total } = (this.answer = answer);
    const label = total ? t("More ({count} of {total} shown)", { count: items.length, total }) : t("More");
    const hasGrown = isAnew || items.length > this.items.length;
    this.#notePlace();
    this.#awaitedPlace = placeAt(question) ?? {};
    if (question !== this.#answered) this.#chosenIds = this.#awaitedPlace.chosenIds ?? [];
    this.#answered = question;
    fill(this.end, more && button(label, this.more, { class: "plain" }));
    this.set(items);
    this.#arrive();
    if (more && hasGrown) this.watcher.observe(this.end);
    return items;
  }

  #arrive() {
    const scroller = this.#awaitedPlace && scrollerOf(this.#list);
    if (!scroller) return;
    goToPlace(this.#list, scroller, this.#awaitedPlace);
    [this.#scroller, this.#awaitedPlace] = [scroller, null];
    scroller.addEventListener("scroll", this.#noteScroll);
    scroller.addEventListener("click", this.#notePlace, true);
    this.#notePlace();
  }

  #noteScroll = () => {
    clearTimeout(this.#scrollTimer);
    this.#scrollTimer = setTimeout(this.#notePlace, NOTE_SCROLL_AFTER_MS);
  };

  #notePlace = () => {
    if (this.#awaitedPlace || !this.#list?.checkVisibility() || !this.#scroller) return;
    const position = measurePlace(this.#list, this.#scroller);
    keepPlace(this.#answered, { count: this.items.length, chosenIds: this.#chosenIds, ...position });
  };
}

/**
 * Gives a function that draws items in `element`, and makes anew only those that have changed.
 * `nameOf` says by what an item is known again when the list has changed around it.
 */
export function drawnIn(element, make, nameOf = (item) => item.id ?? item.key) {
  let made = new Map();
  return (items) => {
    const [before, repeats] = [made, new Map()];
    made = new Map();
    for (const item of items) {
      const [text, name] = [JSON.stringify(item), nameOf(item)];
      repeats.set(name, (repeats.get(name) ?? 0) + 1);
      made.set(text, before.get(text) ?? make(item));
      made.get(text).dataset.item = `${name} ${repeats.get(name)}`;
    }
    return fill(element, [...made.values()]);
  };
}
