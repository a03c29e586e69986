// Printing: a plate or a hand copy, which is shown first, a join note, or a catalogue.

import { download, get, send } from "../lib/api.js";
import { checkbox, field, fill, h, latest, quiet, row, select } from "../lib/dom.js";
import { runJob } from "../lib/jobs.js";
import { ask, showReport, wordsOf } from "../lib/notices.js";
import { LANGUAGES, language, setup } from "../lib/setup.js";
import { inBrowser } from "../lib/state.js";
import { t } from "../lib/words.js";

const REDRAW_AFTER_MS = 350;
const FORMS = [
  ["pdf", t("Plate: PDF")],
  ["png", t("Plate: PNG")],
  ["tif", t("Plate: TIFF")],
  ["ora", t("Plate: layers for GIMP or Krita")],
  ["svg", t("Hand copy: SVG")],
  ["docx", t("Join note: Word")],
];
const ADVICE = {
  svg: t("At natural size, in layers for Inkscape or Illustrator."),
  docx: t("A short article with this plate, the transcriptions and the reasons."),
};

const fontField = (font) => field(t("Font for rare signs"), font);
const fontInput = (value) => h("input", { name: "font", value: value ?? "", placeholder: t("Automatic") });

/** The file is called `name`. A plate keeps the pieces as they lie, unless they are to stand `upright`. */
export function exportPieces(name, pieces, { upright = false } = {}) {
  const last = inBrowser.get("export") ?? { form: "pdf", language };
  const form = select(pieces.length > 1 ? FORMS : FORMS.slice(0, -1), last.form, { name: "form" });
  const spoken = select(LANGUAGES, last.language, { name: "language" });
  const caption = h("textarea", { rows: 3, maxlength: setup.limits.note });
  const captionField = field(t("Caption"), caption);
  const font = fontInput(last.font);
  const rareFont = fontField(font);
  const copy = checkbox(t("With the hand copy"), { name: "copy", checked: Boolean(last.copy) });
  const advice = quiet();
  const notices = quiet();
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
      font: font.value,
      hand_copy: copy.querySelector("input").checked,
      caption: typed && typed !== onRecord ? typed : null,
    };
  };
  const read = latest(async (body) => [body, await send("POST", "plates/preview", body)]);
  let drawn, timer;

  async function draw() {
    captionField.hidden = isNote() || form.value === "ora";
    copy.hidden = isNote() || form.value === "svg";
    rareFont.hidden = ["ora", "svg"].includes(form.value);
    advice.textContent =
      ADVICE[form.value] ?? t("At natural size, with a scale bar, and with the other side where there is one.");
    if (drawn === JSON.stringify(asked())) return;
    drawn = JSON.stringify(asked());
    sheet.ariaBusy = true;
    try {
      const [body, plate] = await read(asked());
      fill(sheet, h("img", { src: plate.picture, alt: plate.caption }));
      notices.textContent = plate.notices.join(" ");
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
    timer = setTimeout(draw, [caption, font].includes(target) ? REDRAW_AFTER_MS : 0);
  };
  const choices = h(
    "section",
    { oninput },
    field(t("Format"), form),
    field(t("Language"), spoken),
    captionField,
    rareFont,
    copy,
    advice,
    notices,
  );
  ask(t("Export"), h("div", { class: "exporting" }, sheet, choices), {
    confirm: t("Export"),
    submit,
    wide: true,
  });
  return draw();
}

/** Ask how to print a catalogue of the collection, or of the `book` or `working_set` that is shown. */
export async function exportCatalogue({ book = "", working_set: workingSet = "" }) {
  const last = inBrowser.get("catalogue") ?? { form: "pdf", language, copies: true, drafts: true };
  const { total } = await get("fragments", { book, working_set: workingSet, count: 1 });
  const volumes = Math.ceil(total / setup.limits.volume);
  const name = [workingSet, book].filter(Boolean).join(" · ") || t("The whole collection");
  const forms = [
    ["pdf", "PDF"],
    ["docx", "Word"],
  ];
  const content = [
    h("p", `${name} · ${t("Fragments: {total}", { total })}`),
    quiet(t("Plates at natural size, transcriptions, concordances and an index of signs.")),
    row(
      field(t("Title"), h("input", { name: "title", maxlength: setup.limits.note })),
      field(t("Compiled by"), h("input", { name: "author", value: last.author ?? "" })),
    ),
    row(
      field(t("Format"), select(forms, last.form, { name: "form" })),
      field(t("Language"), select(LANGUAGES, last.language, { name: "language" })),
      volumes > 1 &&
        field(t("Volume"), h("input", { name: "volume", type: "number", min: 1, max: volumes, value: 1 })),
    ),
    fontField(fontInput(last.font)),
    checkbox(t("Set a hand copy beside each rubbing."), { name: "copies", checked: last.copies }),
    checkbox(t("Give the machine's reading where there is no transcription."), {
      name: "drafts",
      checked: last.drafts,
    }),
  ];

  async function submit(chosen) {
    const options = { ...chosen, copies: Boolean(chosen.copies), drafts: Boolean(chosen.drafts) };
    inBrowser.set("catalogue", options);
    const { path, title, lines } = await runJob("catalogues", { ...options, book, working_set: workingSet });
    await download(`${title}.${chosen.form}`, "GET", path);
    showReport(title, { lines, failures: [] });
  }

  ask(t("Print a catalogue"), content, { confirm: t("Export"), submit, lengthy: true });
}
