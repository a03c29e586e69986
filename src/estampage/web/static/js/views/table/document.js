// A light table's contents: what can be undone, and saving it as it changes.

import { linkTo, send } from "../../lib/api.js";
import { undo } from "../../lib/log.js";
import { say } from "../../lib/notices.js";
import { t } from "../../lib/words.js";

const SAVE_AFTER_MS = 700;
const SAME_STEP_MS = 1000;

/** Open a new table. Pieces without a pose are laid wherever there is room. */
export function openOnTable(name, pieces) {
  location = linkTo("table", { name: name.slice(0, 200), lay: JSON.stringify(pieces) });
}

/** Settles once every table has been saved, so that the next one opened is up to date. */
export let saved = Promise.resolve();

export class TableDocument {
  past = [];
  future = [];
  /** "unsaved" from a change until the server has it; then "saved", or "failed". */
  status = "saved";
  #timer = null;
  #last = {};

  /** `absent` pieces cannot be shown, but stay saved in case their scans come back. */
  constructor({ id = "", version = 0, ...content }, absent, { onchange, onsave }) {
    Object.assign(this, { id, version, absent, onchange, onsave });
    this.content = { pieces: [], turned: false, inverted: false, contrast: 1, ...content };
    this.kept = structuredClone(this.content);
  }

  /** Make a step of what has changed in `content`. Quick steps of one `kind`, such as nudges, undo as one. */
  commit(kind) {
    if (!kind || kind !== this.#last.kind || Date.now() - this.#last.at > SAME_STEP_MS) {
      this.past.push({ content: this.kept });
    }
    this.future = [];
    this.#last = { kind, at: Date.now() };
    return this.#changed();
  }

  /** Start from the present `content`, which is saved only once the person changes it. */
  settle() {
    this.kept = structuredClone(this.content);
    return this.onchange();
  }

  /** Let a decision that was made here be undone in its turn. */
  noteDecision(step) {
    this.past.push({ step });
    this.onchange();
  }

  undo() {
    const { content, step } = this.past.pop();
    return step ? undo(step).finally(this.onchange) : this.#restore(content, this.future);
  }

  redo = () => this.#restore(this.future.pop().content, this.past);

  #restore(content, others) {
    others.push({ content: this.kept });
    this.content = content;
    this.#last = {};
    return this.#changed();
  }

  #changed() {
    this.kept = structuredClone(this.content);
    this.#report("unsaved");
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), SAVE_AFTER_MS);
    return this.onchange();
  }

  /** Save now, if there is anything to save. The request outlives the page. */
  save() {
    if (this.#timer === null && this.status !== "failed") return saved;
    clearTimeout(this.#timer);
    this.#timer = null;
    saved = saved.then(async () => {
      try {
        const { id, version } = this;
        const pieces = [...this.absent, ...this.kept.pieces];
        const answer = await send(
          "PUT",
          "tables",
          { ...this.kept, id, version, pieces },
          { keepalive: true },
        );
        if (this.id && answer.id !== this.id) {
          this.content.name = this.kept.name = answer.name;
          say(t("This table was changed elsewhere meanwhile, so yours is kept as {name}.", answer));
        }
        this.id = answer.id;
        this.version = answer.version;
        if (this.#timer === null) this.#report("saved");
      } catch (error) {
        this.#report("failed");
        say(error.message, { fault: true });
      }
    });
    return saved;
  }

  #report(status) {
    this.status = status;
    this.onsave();
  }
}
