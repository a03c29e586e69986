// Known joins in the review: their poses and sources, and testing and tuning the search on them.

import { download, get, linkTo, send, thumbnailOf } from "../../lib/api.js";
import { button, h, percent, quiet, row, section } from "../../lib/dom.js";
import { runJob } from "../../lib/jobs.js";
import { decide } from "../../lib/log.js";
import { ask, say, showReport } from "../../lib/notices.js";
import { t } from "../../lib/words.js";

/** A page of the known joins. Those that have no pose yet are posed first. */
export async function readKnown(query) {
  const answer = await get("queue/known", query);
  if (!answer.must_pose) return answer;
  await runJob("known/poses");
  return get("queue/known", query);
}

/** The same card in the pose of a number, from 0. After the last comes the best again. */
export async function inPose({ id, a, b, pose }, number) {
  const card = await get(`known/cards/${a.key}/${b.key}`, { pose: number % pose.count });
  return card && { ...card, id };
}

export const poseWords = ({ pose }) =>
  pose && [
    h("p", { class: "belief" }, h("strong", percent(pose.probability)), t("that this pose is right, if the two touch")),
    pose.count > 1 && quiet(t("Pose {number} of {count}", { number: pose.number + 1, count: pose.count })),
    !pose.is_listed && quiet(t("The list has these two in one group, though not side by side.")),
  ];

export function sourcesOf({ a, b, sources }) {
  const withdraw = (source) => decide("POST", "known/sources/withdraw", { ...source, a: a.key, b: b.key });
  const item = (source) =>
    h(
      "li",
      h("cite", source.citation),
      button("×", () => withdraw(source), { class: "plain push", "aria-label": t("Withdraw this source") }),
    );
  return sources?.length && section(t("Published"), h("ul", { class: "legend sources" }, sources.map(item)));
}

async function testSearch() {
  const { lines, columns, recalls, misses } = await runJob("known/evaluation");
  const cells = ({ label, joins, shares }) => [
    h("td", label),
    h("td", String(joins)),
    shares.map((share) => h("td", `${Math.round(100 * share)}%`)),
  ];
  const part = ([heading, rows]) =>
    h(
      "tbody",
      h("tr", [heading, ...columns].map((words) => h("th", words))),
      rows.map((one) => h("tr", cells(one))),
    );
  const miss = ({ title, scans }) =>
    h(
      "a",
      { href: linkTo("fragment", { scan: scans[0].key }), onclick: () => dialog.close() },
      row(scans.map(thumbnailOf)),
      h("span", title),
    );
  const saving = (label, form) =>
    button(label, () => download(`${t("Test the search")}.${form}`, "GET", `known/evaluation/${form}`));
  const content = [
    lines.map((line, place) => (place ? quiet(line) : h("p", line))),
    row(saving(t("Save the report"), "html"), saving(t("Save the table"), "xlsx")),
    h("table", { class: "recalls" }, recalls.map(part)),
    misses.length && section(t("Missed joins"), h("div", { class: "misses" }, misses.map(miss))),
  ];
  const dialog = ask(t("Test the search"), content, { wide: true });
}

async function learn() {
  const reset = button(t("Return to the shipped models"), async () => say(await send("DELETE", "known/tuning")));
  showReport(t("Learn from them"), await runJob("known/tuning"), [reset]);
}

export const knownButtons = () => row(button(t("Test the search"), testSearch), button(t("Learn from them"), learn));
