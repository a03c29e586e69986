// What speaks for and against a card of the queue.

import { linkTo, thumbnailOf } from "../../lib/api.js";
import { facts, h, percent, quiet, section } from "../../lib/dom.js";
import { setup } from "../../lib/setup.js";
import { STATUSES, creditOf, t, wordFor } from "../../lib/words.js";
import { poseWords, sourcesOf } from "./known.js";
import { retractButton } from "./retracting.js";

const signed = new Intl.NumberFormat("en", {
  signDisplay: "exceptZero",
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
});
const RELATIONS = {
  same: () => t("The same bone."),
  contained: (a, b) => t("{a} is contained in {b}.", { a, b }),
  contains: (b, a) => t("{a} is contained in {b}.", { a, b }),
  overlapping: () => t("The two overlap, and each shows bone that the other lacks."),
  "": () => t("Not verified: these agree no more than different bones can."),
};

/** A word or a number for the list. */
export function standingOf(card) {
  if (card.pose) return percent(card.pose.probability);
  if (card.status) return wordFor(STATUSES, card.status);
  if (card.kind === "duplicate") return card.relation ? t("Duplicate") : t("Doubtful");
  return card.kind === "join" ? percent(card.probability) : t("Proposed");
}

/** `loaded` is what the card's pictures brought: a pair's `context`, and a duplicate's `overlay`. */
export function evidenceOf(card, { context, overlay }) {
  const link = (scan, kind) =>
    h("a", { class: kind, href: linkTo("fragment", { scan: scan.key }) }, scan.label);
  const warnings = card.warnings?.map((words) => h("p", { class: "doubt callout" }, words));
  if (!card.a) return [h("h2", card.title), warnings, group(card)];
  return [
    h("h2", link(card.a, "a"), ` ${card.sign} `, link(card.b, "b")),
    card.status && verdict(card),
    poseWords(card),
    card.findings && h("p", { class: "belief" }, h("strong", percent(card.probability)), card.confidence),
    card.measures?.map((words) => quiet(words)),
    warnings,
    (card.a.unscaled || card.b.unscaled) &&
      h("p", { class: "doubt callout" }, t("The scale is only assumed.")),
    sourcesOf(card),
    card.findings && reasonsOf(card),
    card.kind === "duplicate" && relation(card, overlay),
    catalogue(context),
    texts(card, context),
    card.findings && figures(card),
    overlay && agreement(card, overlay),
  ];
}

const verdict = ({ status, decided }) =>
  h(
    "div",
    { class: `standing status ${status}` },
    h("strong", wordFor(STATUSES, status)),
    decided && [quiet(creditOf({ ...decided, note: "" })), h("p", decided.note)],
  );

function catalogue({ a, b }) {
  const stated = setup.properties.filter(({ name }) => a.traits[name] || b.traits[name]);
  const cell = (side, { traits }, trait) => h("td", { class: side }, traits[trait] || "–");
  const line = ({ name, label }) => h("tr", h("th", label), cell("a", a, name), cell("b", b, name));
  return stated.length && h("table", { class: "traits" }, stated.map(line));
}

function texts(card, { crossing, ...context }) {
  const own = (side) =>
    h(
      "div",
      { class: `text own ${side}`, title: card[side].label },
      context[side].text.map((line) => h("p", line)),
    );
  const written = ["a", "b"].filter((side) => context[side].text.length);
  const part = ({ side, text }) => h("span", { class: side }, text);
  const lines = (title, byPlace) => {
    const own = crossing.filter((line) => line.by_place === byPlace);
    const line = ({ parts }) => h("p", { class: "text phrase" }, parts.map(part));
    return own.length && section(title, own.map(line));
  };
  return [
    lines(t("Across the seam"), true),
    lines(t("By the wording alone"), false),
    written.length && section(t("Transcriptions"), written.map(own)),
  ];
}

const LEADS = { supports: () => t("For"), opposes: () => t("Against"), neutral: () => "" };
/** Whoever unfolds the figures on one card wants them on the next. */
let isUnfolded = false;

/** The few reasons that matter, for and against, in words. */
export function reasonsOf({ findings }) {
  const picture = (src) => h("img", { src, alt: t("The completed sign") });
  const reason = ({ words, verdict, pictures }) =>
    h("li", { class: verdict }, h("b", LEADS[verdict]()), h("div", h("p", words), pictures.map(picture)));
  return h("ul", { class: "reasons" }, findings.filter((one) => one.is_reason).map(reason));
}

function figures(card) {
  const finding = ({ label, words, verdict, log_odds: odds }) =>
    h(
      "li",
      { class: verdict },
      h("span", { title: label }, words),
      h("data", { value: odds }, signed.format(odds).replace("-", "−")),
    );
  return h(
    "details",
    { class: "figures", open: isUnfolded, ontoggle: ({ target }) => (isUnfolded = target.open) },
    h("summary", t("All the evidence, in log odds")),
    h("ul", { class: "findings" }, card.findings.map(finding)),
    quiet(card.chance),
  );
}

// A verdict from an older version kept no relation unless it was a confirmation.
const relation = ({ relation, a, b, ...card }, overlay) => [
  h(
    "p",
    RELATIONS[card.overlay || !overlay ? relation : overlay.relation](a.label, b.label),
    overlay && overlay.evidence.mirrored && ` ${t("One is the mirror image of the other.")}`,
  ),
  overlay?.scale_note && h("p", { class: "doubt callout" }, overlay.scale_note),
];

function agreement({ a, b }, { evidence: seen }) {
  const whole = (share) => `${Math.round(100 * share)}%`;
  const back = (scan) =>
    h("a", { href: linkTo("fragment", { scan: scan.key }) }, thumbnailOf(scan), h("span", scan.label));
  return [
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

function group({ status, joins }) {
  const recorded = ({ title, status, decided, verdict, sources }) =>
    h(
      "li",
      { class: `status ${status}` },
      h(
        "div",
        h("span", title),
        [`${wordFor(STATUSES, status)} · ${creditOf(decided)}`, ...sources].map((words) => h("small", words)),
      ),
      retractButton(verdict, title),
    );
  if (status) return section(t("Joins"), h("ul", { class: "legend seam-list" }, joins.map(recorded)));
  return [
    section(t("Proposed joins"), facts(joins.map((one) => [one.title, percent(one.probability)]))),
    quiet(t("Open the group on the light table to check and record it.")),
  ];
}
