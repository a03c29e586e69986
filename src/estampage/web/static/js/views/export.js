// Exporting pieces that lie together: as a plate, which is shown first, or as a join note.

import { download, send } from "../lib/api.js";
import { field, fill, h, latest, quiet, select } from "../lib/dom.js";
import { ask, wordsOf } from "../lib/notices.js";
import { LANGUAGES, language } from "../lib/setup.js";
import { Typing, inBrowser } from "../lib/state.js";
import { t } from "../lib/words.js";

const REDRAW_AFTER_MS = 350;
const FORMS = [
  ["pdf", t("Plate: PDF")],
  ["png", t("Plate: PNG")],
  ["tif", t("Plate: TIFF")],
  ["ora", t("Plate: layers for GIMP or Krita")],
  ["docx", t("Join note: Word")],
];

/** The file is called `name`. A plate keeps the pieces as they lie, unless they are to stand `upright`. */
export function exportPieces(name, pieces, { upright = false } = {}) {
  const names = [...new Set(pieces.map(({ scan }) => scan))];
  const last = inBrowser.get("export") ?? { form: "pdf", language };
  const form = select(FORMS, last.form, { name: "form" });
  const spoken = select(LANGUAGES, last.language, { name: "language" });
  const caption = new Typing(t("Caption"), { tag: "textarea", rows: 3 });
  const captionField = field(t("Caption"), caption.show(`caption ${names.toSorted()}`));
  const advice = quiet();
  const sheet = h("div", { class: "preview", "aria-busy": true });
  const isNote = () => form.value === "docx";
  const asked = () => {
    const typed = caption.isChanged && !isNote() ? caption.value.trim() : "";
    return { pieces, upright, language: spoken.value, caption: typed || null };
  };
  const read = latest(async (body) => [body, await send("POST", "plates/preview", body)]);
  let drawn, timer;

  async function draw() {
    captionField.hidden = isNote() || form.value === "ora";
    advice.textContent = isNote()
      ? t(
          "A short article with the plate, the transcriptions and the reasons. The pieces lie as they are on record, or as a search proposed them.",
        )
      : t("At natural size, with a scale bar, and with the other side where there is one.");
    if (drawn === JSON.stringify(asked())) return;
    drawn = JSON.stringify(asked());
    sheet.ariaBusy = true;
    try {
      const [body, plate] = await read(asked());
      fill(sheet, h("img", { src: plate.picture, alt: plate.caption }));
      if (!body.caption) caption.element.placeholder = plate.caption;
      if (!body.caption && document.activeElement !== caption.element)
        caption.show(`caption ${names.toSorted()}`, plate.caption);
    } catch (error) {
      fill(sheet, h("p", { class: "fault" }, wordsOf(error)));
    }
    sheet.ariaBusy = false;
  }

  function submit(chosen) {
    inBrowser.set("export", chosen);
    const request = isNote()
      ? ["notes", { names, language: chosen.language }]
      : [`plates/${chosen.form}`, asked()];
    return download(`${name}.${chosen.form}`, "POST", ...request);
  }

  const oninput = ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(draw, target === caption.element ? REDRAW_AFTER_MS : 0);
  };
  const choices = h(
    "section",
    { oninput },
    field(t("Format"), form),
    field(t("Language"), spoken),
    captionField,
    advice,
  );
  ask(t("Export"), h("div", { class: "exporting" }, sheet, choices), {
    confirm: t("Export"),
    submit,
    wide: true,
  });
  return draw();
}
