import { Refusal } from "../../lib/api.js";
import { button, field, h, quiet, select } from "../../lib/dom.js";
import { fileField, upload } from "../../lib/files.js";
import { decide, decideByJob } from "../../lib/log.js";
import { ask, showReport } from "../../lib/notices.js";
import { setup } from "../../lib/setup.js";
import { t } from "../../lib/words.js";

export const catalogueName = ({ name }) => name || t("Built-in signs");

/** Change how a scan is read. The dialog shows the present `choice`, and what is left alone stays. */
export function chooseCatalogue({ scan, choice }) {
  const folder = fileField(t("A folder"), { webkitdirectory: true });
  const font = fileField(t("Or a font, or single files"));
  const corpus = fileField(
    choice.corpus
      ? t("Transcriptions for context, now {corpus}", choice)
      : t("Transcriptions for context (optional)"),
  );
  const sources = [
    ["", t("As now: {name}", { name: catalogueName(choice) })],
    choice.name && ["shipped", t("Built-in signs")],
    ["own", t("Choose files…")],
  ];
  const scopes = [
    ["scan", t("This scan")],
    choice.book && ["book", t("All scans of {book}", choice)],
    ["collection", t("All scans that have no choice of their own")],
  ];
  const advice = t(
    "A catalogue is a folder for each label, drawings named by label, a table with its pictures, or a font.",
  );
  const own = h("section", { hidden: true }, quiet(advice), folder.element, font.element);
  const onchange = ({ target }) => (own.hidden = target.value !== "own");
  const madeFor = {
    scan: t("The present choice was made for this scan."),
    book: t("The present choice was made for {book}.", choice),
    collection: t("The present choice was made for the whole collection."),
  };
  const drop = () => dialog.close() ?? decide("DELETE", `scans/${scan.key}/catalogue/${choice.scope}`);
  const content = [
    choice.is_made &&
      h("div", { class: "row links" }, quiet(madeFor[choice.scope]), button(t("Drop it"), drop)),
    field(t("Catalogue"), select(sources.filter(Boolean), "", { name: "source", onchange })),
    own,
    field(t("Reading order"), select(setup.orders, choice.order, { name: "order" })),
    corpus.element,
    field(t("Apply to"), select(scopes.filter(Boolean), "scan", { name: "scope" })),
    quiet(t("What people have confirmed stays as it is.")),
  ];
  const submit = async ({ source, order, scope }) => {
    const files = folder.files.length ? folder.files : font.files;
    if (source === "own" && !files.length) throw new Refusal(t("Choose a folder or files first."));
    const asked = {
      scope,
      seen: choice.seen,
      order: order === choice.order ? null : order,
      catalogue: source === "own" ? await upload(files) : source,
      corpus: corpus.files.length ? await upload(corpus.files) : "",
    };
    showReport(t("Catalogue"), await decideByJob(`scans/${scan.key}/catalogue`, asked));
  };
  const dialog = ask(t("How signs are read"), content, { confirm: t("Use it"), submit, lengthy: true });
}
