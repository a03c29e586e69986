// The page's own phrases. English is the source; the server's sentences arrive translated.

import { language, setup } from "./setup.js";

const phrases = new Map(Object.entries(setup.phrases));

/** A phrase of the page, with its `{slots}` filled. */
export const t = (phrase, values = {}) =>
  (phrases.get(phrase) ?? phrase).replace(/\{(\w+)\}/g, (_, slot) => values[slot].toLocaleString("en"));

export const SIDES = setup.sides;
export const MEDIA = setup.media;
export const SHOWN = [
  ["", t("All scans")],
  ["number", t("Doubtful number")],
  ["outline", t("Doubtful outline")],
  ["scale", t("Doubtful scale")],
  ["assumed", t("Scale only assumed")],
  ["unscanned", t("Without a picture")],
  ["removed", t("Removed scans")],
];
export const STATUSES = [
  ["accepted", t("Accepted")],
  ["moved", t("Accepted, but moved")],
  ["known", t("Known")],
  ["rejected", t("Rejected")],
  ["retracted", t("Retracted")],
  ["deferred", t("Deferred")],
  ["", t("Not on record")],
];

export const wordFor = (options, value) => options.find(([own]) => own === value)?.[1] ?? value;

/** Name a scan among its fragment's `scans`: by its side if that is known, and by its medium where they differ. */
export function viewName(scan, scans) {
  const isMixed = scan.medium !== "rubbing" && scans.some(({ medium }) => medium !== scan.medium);
  return [scan.side && wordFor(SIDES, scan.side), isMixed && wordFor(MEDIA, scan.medium)].filter(Boolean).join(" ");
}

/** When a step was taken, by whom, and their note. */
export const creditOf = ({ at, author, note }) =>
  [new Date(at).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" }), author, note]
    .filter(Boolean)
    .join(" · ");
