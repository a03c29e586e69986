import { Refusal } from "../../lib/api.js";
import { field, h, quiet, select } from "../../lib/dom.js";
import { named, takeIn, upload } from "../../lib/files.js";
import { ask } from "../../lib/notices.js";
import { t } from "../../lib/words.js";

export function chooseCatalogue() {
  const [folder, font, corpus] = [{ webkitdirectory: true }, { multiple: true }, {}].map((kind) =>
    h("input", { type: "file", ...kind }),
  );
  const orders = [
    ["right-to-left", t("Columns, right to left")],
    ["left-to-right", t("Columns, left to right")],
    ["paired", t("Paired columns (Maya)")],
  ];
  const content = [
    quiet(
      t(
        "A catalogue is a folder for each label, drawings named by label, a table with its pictures, or a font.",
      ),
    ),
    field(t("A folder"), folder),
    field(t("Or a font, or single files"), font),
    field(t("Transcriptions for context (optional)"), corpus),
    field(t("Reading order"), select(orders, "right-to-left", { name: "order" })),
  ];
  const submit = async ({ order }) => {
    const files = named(folder.files.length ? folder.files : font.files);
    if (!files.length) throw new Refusal(t("Choose a folder or files first."));
    takeIn(t("Catalogue"), files, "catalogue", {
      order,
      corpus: corpus.files.length ? await upload(named(corpus.files)) : "",
    });
  };
  ask(t("Choose a catalogue"), content, { confirm: t("Use it"), submit });
}
