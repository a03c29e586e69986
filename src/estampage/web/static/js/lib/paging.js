// Long lists. Each says how far it goes, and fetches more as its end comes into view.

import { button, fill, h } from "./dom.js";
import { afterSaving } from "./saving.js";
import { setup } from "./setup.js";
import { t } from "./words.js";

export class Pages {
  items = [];
  /** The server's latest answer: { items, more } and whatever else it says, perhaps a `total`. */
  answer = { more: false };
  /** Put this after the list. */
  end = h("div", { class: "list-end" });
  #reloading = null;

  /** `read(start, count)` asks the server. `draw(items)` is told of every change. Each item has an `id`. */
  constructor(read, draw, size = 40) {
    Object.assign(this, { read, draw, size });
    this.watcher = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && this.more());
  }

  #fetch = afterSaving(async (isAnew, count) => {
    let items = isAnew ? [] : this.items;
    const wanted = items.length + count;
    for (let start = items.length; ;) {
      const answer = await this.read(start, Math.min(wanted - start, setup.limits.page));
      const known = new Set(items.map(({ id }) => id));
      items = [...items, ...answer.items.filter(({ id }) => !known.has(id))];
      start += answer.items.length;
      if (start >= wanted || !answer.more || !answer.items.length) return [items, answer];
    }
  });

  /** Read the list anew: by default as far as it went before. */
  async reload(count = this.items.length) {
    const own = (this.#reloading = this.#load(true, Math.max(count, this.size)));
    try {
      return await own;
    } finally {
      if (this.#reloading === own) this.#reloading = null;
    }
  }

  more = () => this.#reloading ?? (this.answer.more && this.#load(false, this.size));

  /** Change the list ahead of the server. */
  set(items) {
    this.items = items;
    this.draw(items);
  }

  async #load(isAnew, count) {
    this.watcher.disconnect();
    const [items, answer] = await this.#fetch(isAnew, count);
    const { more, total } = (this.answer = answer);
    const label = total ? t("More ({count} of {total} shown)", { count: items.length, total }) : t("More");
    fill(this.end, more && button(label, this.more, { class: "plain" }));
    const hasGrown = isAnew || items.length > this.items.length;
    this.set(items);
    if (more && hasGrown) this.watcher.observe(this.end);
    return items;
  }
}

/** Gives a function that draws items in `element`, and makes anew only those that have changed. */
export function drawnIn(element, make) {
  let made = new Map();
  return (items) => {
    made = new Map(
      items
        .map((item) => [JSON.stringify(item), item])
        .map(([text, item]) => [text, made.get(text) ?? make(item)]),
    );
    return fill(element, [...made.values()]);
  };
}
