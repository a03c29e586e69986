// Recording an arrangement, and the list of keys.

import { send } from "../../lib/api.js";
import { checkbox, facts, field, h } from "../../lib/dom.js";
import { decide } from "../../lib/log.js";
import { ask } from "../../lib/notices.js";
import { idOf } from "../../lib/scene.js";
import { t } from "../../lib/words.js";

export async function record(pieces) {
  const { joins, seen } = await send("POST", "arrangements/joins", { pieces });
  const entry = ({ label, touching, gap_mm: gap, overlap_mm2: overlap }) => {
    const words = overlap
      ? t("They overlap by {area} mm².", { area: overlap })
      : touching
        ? t("They touch.")
        : t("A distant join: {gap} mm apart.", { gap: gap.toFixed(1) });
    return h("li", h("strong", label), h("span", { class: overlap ? "doubt" : "quiet" }, words));
  };
  const content = [
    h("ul", { class: "history" }, joins.map(entry)),
    joins.some((join) => join.touching) &&
      checkbox(t("Record as distant: the pieces do not touch"), { name: "distant" }),
    field(t("Note"), h("input", { name: "note" })),
  ];
  const submit = ({ distant, note }) =>
    decide("POST", "arrangements/record", { pieces, seen, distant: Boolean(distant), note });
  const subject = pieces.map(idOf).sort().join();
  ask(t("Record as a join"), content, { confirm: t("Record"), submit, subject });
}

export function showKeys() {
  const keys = [
    ["← ↑ → ↓", t("Nudge the selection by 0.1 mm; with Shift by 1 mm. With none, pan.")],
    ["[ ]", t("Turn the selection by 0.25°; with Shift by 2.5°.")],
    ["Shift", t("Hold it to select several pieces.")],
    ["+ − 0", t("Zoom in, zoom out, fit. The wheel zooms too.")],
    ["Space", t("With a tool in hand, the arrows move a cross and Space sets a point.")],
  ];
  ask(t("Keys"), facts(keys.map(([key, words]) => [h("kbd", key), words])));
}
