// The dialogs that change fragments.

import { field, h, quiet, select } from "../../lib/dom.js";
import { decide } from "../../lib/log.js";
import { ask } from "../../lib/notices.js";
import { Typing } from "../../lib/state.js";
import { MEDIA, SIDES, t } from "../../lib/words.js";

/** An edit of one `scan` is refused if its id, side, medium or scale is no longer what the page shows. */
export const edit = (verb, body, scan) =>
  decide("POST", `fragments/${verb}`, body, { shown: scan?.stated });

export const restore = (keys) => edit("restore", { names: keys });

function askText(scan, title, label, value, submit, advice) {
  const input = h("input", { name: "text", value });
  ask(title, [field(label, input), advice && quiet(advice)], {
    confirm: t("Save"),
    subject: scan.key,
    submit: ({ text }) => submit(text),
  });
  input.select();
}

export const rename = (scan) =>
  askText(
    scan,
    t("Rename"),
    t("New id"),
    scan.fragment,
    (name) => name === scan.fragment || edit("rename", { scan: scan.key, name }, scan),
  );

export const split = (scan) =>
  askText(
    scan,
    t("Split off this scan"),
    t("New id"),
    scan.fragment,
    (name) => edit("split", { scan: scan.key, name }, scan),
    t("The scan becomes a fragment of its own, and takes its joins and signs along."),
  );

const tokensOf = (scans) =>
  Object.fromEntries(scans.filter((scan) => scan?.stated).map((scan) => [scan.key, scan.stated.seen]));

/** Merge a scan's fragment into the one that had its name first. */
export const mergeInto = (scan, id) => edit("merge", { names: [id, scan.key], seen: tokensOf([scan]) });

export const mergeWith = (scan) =>
  askText(
    scan,
    t("Merge"),
    t("Id of the other fragment"),
    "",
    (typed) => edit("merge", { names: [scan.key, typed.trim()], seen: tokensOf([scan]) }),
    t("For scans of one physical piece. The other id becomes an alias."),
  );

export const setAliases = (scan) =>
  askText(scan, t("Aliases"), t("Other ids, parted by semicolons"), scan.aliases.join("; "), (typed) =>
    edit("aliases", { scan: scan.key, aliases: typed.split(/[;；]/), seen: scan.aliases }),
  );

/** Ask which id to keep. `ticked()` gives the fragments as the view shows them, also after a refusal. */
export function merge(ticked, then) {
  const options = ticked().map(({ id, name }) => [id, name]);
  const content = [
    field(t("Id to keep"), select(options, options[0][0], { name: "kept" })),
    quiet(t("For scans of one physical piece. The other id becomes an alias.")),
  ];
  const keys = ticked().map(({ id }) => id);
  const seen = () => tokensOf(ticked().map(({ scans }) => scans[0]));
  const submit = ({ kept }) => edit("merge", { names: [kept, ...keys], seen: seen() }).then(then);
  ask(t("Merge"), content, { confirm: t("Merge"), submit });
}

/** A field in which to confirm or correct a number that was read from the page. `next` is called at once. */
export function numberForm(scan, guess, next) {
  const typing = new Typing(t("Printed number"), { required: true, placeholder: t("Printed number") });
  const onsubmit = (event) => {
    event.preventDefault();
    next?.();
    return typing.submit((name) => edit("number", { scan: scan.key, name }, scan));
  };
  return h(
    "form",
    { class: "row entry", onsubmit },
    typing.show(`number ${scan.key}`, guess),
    h("button", t("Confirm")),
  );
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
    whom.book && quiet(t("Sides that are known, and scales that were set one by one, stay as they are.")),
  ];
  const submit = ({ dpi, ...chosen }) => {
    const changes = Object.fromEntries(Object.entries(chosen).filter(([, value]) => value !== KEEP));
    return edit("describe", { ...whom, ...changes, dpi: dpi ? Number(dpi) : null });
  };
  ask(title, content, { confirm: t("Save"), submit, lengthy: Boolean(whom.book) });
}
