// What the page remembers that the collection does not: where the person is, and what they have typed.

import { linkTo } from "./api.js";
import { h } from "./dom.js";
import { setup } from "./setup.js";

/** JSON values under names, apart for each collection that was ever served at this address. */
class Store {
  constructor(storage) {
    this.storage = storage;
    this.prefix = `${setup.collection.token} `;
  }

  get = (name) => JSON.parse(this.storage.getItem(this.prefix + name)) ?? undefined;

  set = (name, value) => this.storage.setItem(this.prefix + name, JSON.stringify(value));

  delete = (name) => this.storage.removeItem(this.prefix + name);

  names = (start) =>
    Object.keys(this.storage)
      .filter((name) => name.startsWith(this.prefix + start))
      .map((name) => name.slice(this.prefix.length));
}

/** Lasts through a reload or a change of language. */
export const inTab = new Store(sessionStorage);
/** Lasts when the tab is closed. */
export const inBrowser = new Store(localStorage);

/**
 * One opening of a view. The view sets `refresh` to read and draw again what it shows, and may set `leave`.
 * `refresh` is called after every change, whoever made it, and is given the `about` of an undone decision.
 */
export class Visit {
  refresh = () => {};
  leave = () => {};
  #address = location.hash;

  constructor(name) {
    this.name = name;
  }

  /** False from the moment that a link is followed, even before the next view has opened. */
  get isOpen() {
    return location.hash === this.#address;
  }

  close() {
    this.#address = null;
    this.leave();
  }

  /** What this view last remembered. */
  get last() {
    return inTab.get(`view ${this.name}`) ?? {};
  }

  /** Note the view's state in the address, without opening it anew, and `more` for when the person is back. */
  remember(query, more = {}) {
    if (!this.isOpen) return;
    inTab.set(`view ${this.name}`, { ...query, ...more });
    history.replaceState(null, "", linkTo(this.name, query));
    this.#address = location.hash;
  }
}

/** A text field whose typing is kept until it has been saved, whatever is redrawn or opened meanwhile. */
export class Typing {
  #name = null;
  #saved = "";

  constructor(label, { tag = "input", ...properties } = {}) {
    this.element = h(tag, { "aria-label": label, maxlength: setup.limits.note, ...properties });
    this.element.addEventListener("input", () => {
      if (this.element.closest("dialog")) return; // `ask` decides what a dialog keeps.
      this.value === this.#saved ? inTab.delete(this.#name) : inTab.set(this.#name, this.value);
    });
  }

  /** Give a text back, as when the step that took it is undone. Anything typed since stays. */
  static offer = (subject, text) => inTab.get(`typed ${subject}`) ?? inTab.set(`typed ${subject}`, text);

  get value() {
    return this.element.value;
  }

  get isChanged() {
    return this.value !== this.#saved;
  }

  /** Show what was typed about a `subject`, or else what is `saved` of it. */
  show(subject, saved = "") {
    this.#name = `typed ${subject}`;
    this.#saved = String(saved);
    const text = inTab.get(this.#name) ?? this.#saved;
    if (text !== this.value) this.element.value = text;
    return this.element;
  }

  /** Pass the text to `use`, and forget it if that succeeds and nothing more has been typed. */
  async submit(use) {
    const [name, text] = [this.#name, this.value];
    const result = await use(text);
    if (inTab.get(name) === text) inTab.delete(name);
    return result;
  }

  discard() {
    inTab.delete(this.#name);
    this.element.value = this.#saved;
  }
}
