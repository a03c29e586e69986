// The dialogs that change fragments. Each announces the change, so that the open view reloads.

import { field, h, quiet, select } from "../../lib/dom.js";
import { announceChange, decide } from "../../lib/log.js";
import { ask } from "../../lib/notices.js";
import { MEDIA, SIDES, t } from "../../lib/words.js";

export const edit = (verb, body) => decide("POST", `fragments/${verb}`, body).finally(announceChange);

function askText(title, label, value, submit, advice) {
  const input = h("input", { name: "text", value });
  ask(title, [field(label, input), advice && quiet(advice)], {
    confirm: t("Save"),
    submit: ({ text }) => submit(text),
  });
  input.select();
}

export const rename = ({ fragment }) =>
  askText(
    t("Rename"),
    t("New id"),
    fragment,
    (typed) => typed === fragment || edit("rename", { id: fragment, new_id: typed }),
  );

export const split = ({ key, fragment }) =>
  askText(
    t("Split off this scan"),
    t("New id"),
    fragment,
    (typed) => edit("split", { scan: key, new_id: typed }),
    t("The scan becomes a fragment of its own, and takes its joins and signs along."),
  );

export const mergeWith = ({ fragment }) =>
  askText(
    t("Merge"),
    t("Id of the other fragment"),
    "",
    (typed) => edit("merge", { names: [fragment, typed.trim()] }),
    t("For scans of one physical piece. The other id becomes an alias."),
  );

export const setAliases = ({ fragment, aliases }) =>
  askText(t("Aliases"), t("Other ids, parted by semicolons"), aliases.join("; "), (typed) =>
    edit("aliases", { id: fragment, aliases: typed.split(/[;；]/) }),
  );

export function merge(ids) {
  const content = [
    field(
      t("Id to keep"),
      select(
        ids.map((id) => [id, id]),
        ids[0],
        { name: "kept" },
      ),
    ),
    quiet(t("For scans of one physical piece. The other id becomes an alias.")),
  ];
  ask(t("Merge"), content, {
    confirm: t("Merge"),
    submit: ({ kept }) => edit("merge", { names: [...new Set([kept, ...ids])] }),
  });
}

/** Set the side, medium and scale of `whom`: some `scans`, or a `book`. */
export function describe(title, whom) {
  const KEEP = "keep";
  const choice = (name, options) => select([[KEEP, t("Unchanged")], ...options], KEEP, { name });
  const content = [
    field(t("Side"), choice("side", SIDES)),
    field(t("Medium"), choice("medium", MEDIA)),
    field(
      t("Resolution (dpi)"),
      h("input", { name: "dpi", type: "number", step: "any", placeholder: t("Unchanged") }),
    ),
  ];
  const submit = ({ dpi, ...chosen }) => {
    const changes = Object.fromEntries(Object.entries(chosen).filter(([, value]) => value !== KEEP));
    const done = edit("describe", { ...whom, ...changes, dpi: dpi ? Number(dpi) : null });
    // The dialog would cover a whole book's progress, and its Cancel button.
    return whom.book ? null : done;
  };
  ask(title, content, { confirm: t("Save"), submit });
}
