// What speaks for and against a card of the queue.

import { linkTo, thumbnailOf } from "../../lib/api.js";
import { facts, h, percent, quiet, section } from "../../lib/dom.js";
import { language, t, told, wordFor } from "../../lib/words.js";

const TELLING_LOG_ODDS = 0.3;
const signed = new Intl.NumberFormat("en", {
  signDisplay: "exceptZero",
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
});
const STATUSES = [
  ["accepted", t("Accepted")],
  ["rejected", t("Rejected")],
  ["deferred", t("Deferred")],
  ["known", t("Known")],
];
const RELATIONS = {
  same: () => t("The same bone."),
  contained: (a, b) => t("{a} is contained in {b}.", { a, b }),
  contains: (b, a) => t("{a} is contained in {b}.", { a, b }),
  overlapping: () => t("The two overlap, and each shows bone that the other lacks."),
  "": () => t("Not verified: these agree no more than different bones can."),
};

/** A word or a number for the list. */
export function standingOf(card) {
  if (card.status) return wordFor(STATUSES, card.status);
  if (card.kind === "duplicate") return card.relation ? t("Duplicate") : t("Doubtful");
  return card.kind === "join" ? percent(card.probability) : t("Proposed");
}

export function evidenceOf(card) {
  const link = (scan, kind) =>
    h("a", { class: kind, href: linkTo("fragment", { scan: scan.key }) }, scan.label);
  const title = card.a ? [link(card.a, "a"), ` ${card.sign} `, link(card.b, "b")] : card.title;
  const body = card.decided ? verdict(card) : { join, duplicate, group }[card.kind](card);
  return [h("h2", title), body];
}

function join({ probability, confidence, findings, a, b }) {
  const finding = ({ words, log_odds: odds }) =>
    h(
      "li",
      { class: odds > TELLING_LOG_ODDS ? "for" : odds < -TELLING_LOG_ODDS ? "against" : "quiet" },
      h("span", told(words)),
      h("data", { value: odds }, signed.format(odds).replace("-", "−")),
    );
  return [
    h("p", { class: "belief" }, h("strong", percent(probability)), told(confidence)),
    (a.unscaled || b.unscaled) && h("p", { class: "doubt callout" }, t("The scale is only assumed.")),
    section(t("Evidence, in log odds"), h("ul", { class: "findings" }, findings.map(finding))),
  ];
}

function duplicate({ relation, evidence: seen, scale_note: scaleNote, a, b }) {
  const whole = (share) => `${Math.round(100 * share)}%`;
  const back = (scan) =>
    h("a", { href: linkTo("fragment", { scan: scan.key }) }, thumbnailOf(scan), h("span", scan.label));
  return [
    h(
      "p",
      RELATIONS[relation](a.label, b.label),
      seen.mirrored && ` ${t("One is the mirror image of the other.")}`,
    ),
    scaleNote && h("p", { class: "doubt callout" }, told(scaleNote)),
    section(
      t("Evidence"),
      facts([
        [t("Strokes agree"), seen.strokes.toFixed(2)],
        [t("Without the best sign"), seen.strokes_elsewhere.toFixed(2)],
        [t("Paired points"), String(seen.points)],
        [t("Edge in common"), whole(seen.edge)],
        [t("Area in common"), `${whole(seen.a_shared)} / ${whole(seen.b_shared)}`],
        [t("Turn"), `${Math.round(seen.turn_degrees)}°`],
      ]),
    ),
    a.backs.length &&
      b.backs.length &&
      section(t("Other side"), h("div", { class: "picks" }, [...a.backs, ...b.backs].map(back))),
  ];
}

const group = ({ joins }) =>
  joins.length
    ? [
        section(t("Proposed joins"), facts(joins.map((one) => [one.title, percent(one.probability)]))),
        quiet(t("Open the group on the light table to check and record it.")),
      ]
    : h("p", { class: "belief" }, t("Accepted"));

const verdict = ({ status, decided: { at, author, note } }) => [
  h("p", { class: "belief" }, wordFor(STATUSES, status)),
  facts([
    [t("Date"), new Date(at).toLocaleDateString(language)],
    author && [t("By"), author],
    note && [t("Note"), note],
  ]),
];
