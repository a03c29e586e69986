// A light table's contents: what can be undone, and saving it as it changes.

import { Refusal, get, linkTo, send } from "../../lib/api.js";
import { passOver } from "../../lib/changes.js";
import { button } from "../../lib/dom.js";
import { moves } from "../../lib/log.js";
import { say } from "../../lib/notices.js";
import { afterSaving, inTurn } from "../../lib/saving.js";
import { inBrowser } from "../../lib/state.js";
import { t } from "../../lib/words.js";
import { moveBetween, withValues } from "./moves.js";

const SAVE_AFTER_MS = 700;
const SAME_STEP_MS = 1000;

/** Open a new table. Pieces without a pose are laid wherever there is room. */
export function openOnTable(name, pieces) {
  location = linkTo("table", { name: name.slice(0, 200), lay: JSON.stringify(pieces) });
}

const newId = () => crypto.randomUUID().slice(-12);

/** A change stays in the browser until the server has it. This sends those that a closed tab left there. */
async function sendLeftovers() {
  for (const name of inBrowser.names("table ")) {
    await navigator.locks.request(name, { ifAvailable: true }, async (lock) => {
      const left = lock && inBrowser.get(name);
      if (!left) return;
      const asCopy = (error) =>
        error.kind === "TableDeleted"
          ? send("PUT", "tables", { ...left, id: "", version: 0, name: `${left.name} ′` })
          : Promise.reject(error);
      const kept = await inTurn(() => send("PUT", "tables", left).catch(asCopy));
      inBrowser.delete(name);
      if (kept.id !== left.id)
        say(t("This table was changed elsewhere meanwhile, so yours is kept as {name}.", kept));
    });
  }
}

const readTables = afterSaving(() => get("tables"));

/** The ids and names of the tables, the last saved first. */
export const listTables = () => sendLeftovers().then(readTables);

/** Undo or redo a move on a table that is not open, and give the words for it. Call it `inTurn`. */
export async function reverseSavedMove(move, how) {
  const { name } = await send("PUT", "tables", withValues(await get(`tables/${move.table}`), move[how]));
  return { summary: t("Arrange the light table {name}", { name }) };
}

export class TableDocument {
  /** "new" until it is first changed; "unsaved" until the server has a change; "saved", "failed" or "deleted". */
  status;
  #timer = null;
  #last = {};
  #changes = 0;
  /** The name of its unsaved changes in the browser, which it holds a lock on while its tab lives. */
  #draft = `table ${newId()}`;

  /**
   * `absent` pieces cannot be shown, but stay saved in case their scans come back.
   * `onreturn` is awaited when an undo has brought back pieces, whose scans may be gone.
   */
  constructor({ id = newId(), version = 0, ...content }, absent, { onchange, onsave, onreturn }) {
    Object.assign(this, { id, version, absent, onchange, onsave, onreturn, status: version ? "saved" : "new" });
    this.content = { pieces: [], turned: false, inverted: false, contrast: 1, ...content };
    this.kept = structuredClone(this.content);
    navigator.locks.request(this.#draft, () => new Promise(() => {}));
  }

  /** Make a step of what has changed in `content`. Quick steps of one `kind`, such as nudges, undo as one. */
  commit(kind) {
    const { kind: lastKind, at, move: lastMove, start: lastStart } = this.#last;
    const isReplacing = kind && kind === lastKind && Date.now() - at < SAME_STEP_MS && moves.last() === lastMove;
    const start = isReplacing ? lastStart : this.kept;
    const values = moveBetween(start, this.content);
    const move = { table: this.id, undo: {}, redo: {}, ...values };
    if (values || isReplacing) moves.add(move, { isReplacing });
    this.#last = { kind, at: Date.now(), move, start };
    return this.#changed();
  }

  /** Start from the present `content`, which is saved only once the person changes it. */
  settle() {
    this.kept = structuredClone(this.content);
    return this.onchange();
  }

  /** Follow a save or a deletion in another tab, unless there are changes here. `tables` is the present list. */
  async catchUp(tables) {
    const listed = tables.find(({ id }) => id === this.id);
    if (listed && this.status === "deleted") return this.#resume();
    if (this.status !== "saved") return;
    if (!listed) return this.#report("deleted");
    if (listed.version <= this.version) return;
    const { id, version, ...content } = await get(`tables/${this.id}`);
    if (this.status === "saved") Object.assign(this, { version, content, absent: [] });
  }

  #resume() {
    this.status = "unsaved";
    return this.#changed();
  }

  /** Set the values of a move that is undone or redone. */
  async take(values) {
    const before = this.content.pieces.length + this.absent.length;
    this.content = withValues({ ...this.content, pieces: [...this.absent, ...this.content.pieces] }, values);
    const isReturning = this.absent.length || this.content.pieces.length > before;
    this.absent = [];
    if (isReturning) await this.onreturn();
    this.#last = {};
    return this.#changed();
  }

  get #body() {
    return {
      ...this.kept,
      id: this.id,
      version: this.version,
      pieces: [...this.absent, ...this.kept.pieces],
    };
  }

  #changed() {
    this.#changes++;
    this.kept = structuredClone(this.content);
    if (this.status !== "deleted") {
      inBrowser.set(this.#draft, this.#body);
      this.#report("unsaved");
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.save(), SAVE_AFTER_MS);
    }
    return this.onchange();
  }

  /** Save now, if there is anything to save. */
  async save() {
    if (this.#timer === null && this.status !== "failed") return;
    clearTimeout(this.#timer);
    this.#timer = null;
    try {
      // A save that is tried again must be the same request, whatever has been moved meanwhile.
      let state;
      await inTurn(() => this.#send((state ??= { body: this.#body, sent: this.#changes })));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const isDeleted = error.kind === "TableDeleted";
      this.#report(isDeleted ? "deleted" : "failed");
      if (isDeleted) inBrowser.delete(this.#draft);
      say(error.message, {
        fault: true,
        action: isDeleted && button(t("Keep as a new table"), this.keepAnew, { class: "plain" }),
      });
    }
  }

  keepAnew = () => {
    this.#become(newId(), 0);
    return this.#resume();
  };

  async #send({ body, sent }) {
    const answer = passOver(await send("PUT", "tables", body, { keepalive: true }));
    if (answer.id !== this.id) {
      this.content.name = this.kept.name = answer.name;
      say(t("This table was changed elsewhere meanwhile, so yours is kept as {name}.", answer));
    }
    this.#become(answer.id, answer.version);
    if (sent === this.#changes) inBrowser.delete(this.#draft);
    else inBrowser.set(this.#draft, this.#body);
    this.#report(sent === this.#changes ? "saved" : "unsaved");
  }

  /** Go on as the table `id`, and take the moves that were made here along. */
  #become(id, version) {
    for (const move of moves.all()) if (move.table === this.id) move.table = id;
    Object.assign(this, { id, version });
  }

  #report(status) {
    this.status = status;
    this.onsave();
  }
}
