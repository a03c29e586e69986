// What is written on, and noted about, each side of a fragment.

import { button, facts, field, h, quiet, select } from "../../lib/dom.js";
import { ask } from "../../lib/notices.js";
import { SIDES, t, wordFor } from "../../lib/words.js";
import { edit } from "./edits.js";

/** Edit the text and the notes of a side. `side` is one of the `sides` of the fragment's details. */
function editSide(fragment, { side, text, notes }) {
  const cells = notes.length ? notes : [[t("Note"), ""]];
  const content = [
    field(t("Transcription"), h("textarea", { name: "text", class: "text", rows: 5 }, text.join("\n"))),
    quiet(t("One inscription on each line")),
    cells.map(([column, cell], at) => field(column, h("textarea", { name: `cell${at}`, rows: 2 }, cell))),
  ];
  const submit = (typed) => {
    const lines = (value) => value.split(/\r?\n/);
    const changed = (now, seen) => (lines(now).join("\n") === lines(seen).join("\n") ? null : now);
    const edited = cells
      .map(([column, seen], at) => ({ column, seen, cell: changed(typed[`cell${at}`], seen) }))
      .filter(({ cell }) => cell !== null)
      .map((one) => (notes.length ? one : { ...one, column: "note" }));
    const newText = changed(typed.text, text.join("\n"));
    return edit("side", {
      fragment: fragment.fragment_key,
      side,
      lines: newText === null ? null : lines(newText),
      seen: text,
      cells: edited,
    });
  };
  const title = `${fragment.fragment} · ${wordFor(SIDES, side)}`;
  ask(title, content, { confirm: t("Save"), submit, subject: fragment.fragment_key });
}

/** Ask which of the `missing` sides to add, and then for its text. */
function addSide(fragment, missing) {
  const submit = ({ side }) => editSide(fragment, { side, text: [], notes: [] });
  const content = field(t("Side"), select(missing, missing[0][0], { name: "side" }));
  ask(t("Add the text of another side"), content, { confirm: t("Next"), submit });
}

/** A section for each side of a fragment, given its details. */
export function sideSections(fragment) {
  const one = (own) => {
    const name = wordFor(SIDES, own.side);
    const label = t("Edit the text and notes: {side}", { side: name });
    const editing = button(t("Edit"), () => editSide(fragment, own), {
      "aria-label": label,
      "data-focus": label,
    });
    return h(
      "section",
      { class: "side-text", "aria-label": name },
      h("div", { class: "row links" }, h("h3", { class: "grow" }, name), editing),
      own.transcriptions.map(([source, lines]) => [
        source && h("small", { class: "quiet" }, source),
        lines.map((line) => h("p", { class: "text" }, line)),
      ]),
      own.notes.length && facts(own.notes),
      !own.transcriptions.length && !own.notes.length && quiet(t("No transcription or note yet.")),
    );
  };
  const missing = SIDES.filter(([side]) => side && !fragment.sides.some((own) => own.side === side));
  const adding = button(t("Add the text of another side"), () => addSide(fragment, missing));
  const sections = fragment.sides.map(one);
  if (missing.length) sections.at(-1).append(h("div", { class: "row links" }, adding));
  return sections;
}
