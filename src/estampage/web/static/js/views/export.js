// Exporting pieces that lie together: as a plate, which is shown first, or as a join note.

import { download, send } from "../lib/api.js";
import { field, fill, h, latest, quiet, select } from "../lib/dom.js";
import { ask, wordsOf } from "../lib/notices.js";
import { LANGUAGES, language, setup } from "../lib/setup.js";
import { inBrowser } from "../lib/state.js";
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
  const last = inBrowser.get("export") ?? { form: "pdf", language };
  const form = select(FORMS, last.form, { name: "form" });
  const spoken = select(LANGUAGES, last.language, { name: "language" });
  const caption = h("textarea", { rows: 3, maxlength: setup.limits.note });
  const captionField = field(t("Caption"), caption);
  const advice = quiet();
  const sheet = h("div", { class: "preview", "aria-busy": true });
  const isNote = () => form.value === "docx";
  let onRecord = "";
  const asked = () => {
    const typed = caption.value.trim();
    return {
      pieces,
      upright,
      form: form.value,
      language: spoken.value,
      caption: typed && typed !== onRecord ? typed : null,
    };
  };
  const read = latest(async (body) => [body, await send("POST", "plates/preview", body)]);
  let drawn, timer;

  async function draw() {
    captionField.hidden = isNote() || form.value === "ora";
    advice.textContent = isNote()
      ? t("A short article with this plate, the transcriptions and the reasons.")
      : t("At natural size, with a scale bar, and with the other side where there is one.");
    if (drawn === JSON.stringify(asked())) return;
    drawn = JSON.stringify(asked());
    sheet.ariaBusy = true;
    try {
      const [body, plate] = await read(asked());
      fill(sheet, h("img", { src: plate.picture, alt: plate.caption }));
      if (!body.caption && body.form !== "docx") {
        const isUntouched = !asked().caption;
        caption.placeholder = onRecord = plate.caption;
        if (isUntouched && document.activeElement !== caption) caption.value = onRecord;
      }
    } catch (error) {
      fill(sheet, h("p", { class: "fault" }, wordsOf(error)));
    }
    sheet.ariaBusy = false;
  }

  function submit(chosen) {
    inBrowser.set("export", chosen);
    return download(`${name}.${chosen.form}`, "POST", isNote() ? "notes" : `plates/${chosen.form}`, asked());
  }

  const oninput = ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(draw, target === caption ? REDRAW_AFTER_MS : 0);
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
