// Files in and out. A chosen file is [its path within what was chosen, the File].

import { download, linkTo, send } from "./api.js";
import { button, checkbox, field, fill, h, quiet, row, section, select } from "./dom.js";
import { withProgress } from "./jobs.js";
import { decideByJob } from "./log.js";
import { ask, showReport } from "./notices.js";
import { MEDIA, SHOWN, t, wordFor } from "./words.js";

const SENT_AT_ONCE = 50;

const named = (files) => [...files].map((file) => [file.webkitRelativePath || file.name, file]);

/** Open the system's chooser, and pass on what is chosen. */
export function choose(use, properties = {}) {
  const input = h("input", {
    type: "file",
    multiple: true,
    ...properties,
    onchange: () => use(named(input.files)),
  });
  input.click();
}

/** A button that chooses files, and says which. The browser's own would speak the browser's language. */
export function fileField(label, properties) {
  const chosen = { files: [], element: h("div", { class: "field" }) };
  const draw = (files) => {
    const count = (chosen.files = files).length;
    const names = count > 1 ? t("{count} files", { count }) : files[0]?.[0];
    const opening = button(t("Choose…"), () => choose(draw, properties), { "aria-label": label });
    fill(chosen.element, h("span", label), row(opening, names));
  };
  draw([]);
  return chosen;
}

async function walk(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    const batch = await new Promise((...ends) => reader.readEntries(...ends));
    if (!batch.length) return found;
    found.push(...(await Promise.all(batch.map(walk))).flat());
  }
}

/** Send files to the server, and give the id of the upload. */
export async function upload(files) {
  const id = await send("POST", "uploads");
  const stop = new AbortController();
  return withProgress(
    t("Copying files"),
    () => stop.abort(),
    async (report) => {
      try {
        for (let done = 0; done < files.length; done += SENT_AT_ONCE) {
          const form = new FormData();
          for (const [name, file] of files.slice(done, done + SENT_AT_ONCE)) {
            form.append("files", file, encodeURIComponent(name));
          }
          report(files[done][0], done, files.length);
          await send("PUT", `uploads/${id}`, form, { signal: stop.signal });
        }
      } catch (error) {
        await send("DELETE", `uploads/${id}`);
        throw error;
      }
      return id;
    },
  );
}

/** Upload files, run a job on them, and report. */
export async function takeIn(title, files, job, options) {
  const id = await upload(files);
  const report = await decideByJob(`uploads/${id}/${job}`, options);
  const look = (show) => button(wordFor(SHOWN, show), () => (location = linkTo("collection", { show })));
  showReport(title, report, report.doubts?.map(look));
}

export function addFiles(files) {
  if (!files.length) return;
  const what = quiet(files.length === 1 ? files[0][0] : t("{count} files", { count: files.length }));
  if (files.every(([name]) => /\.json$/i.test(name))) {
    const title = t("Import decisions or annotations");
    const submit = () => takeIn(title, files, "import/decisions");
    const advice = h("p", t("Nothing that was decided here is overwritten."));
    return ask(title, [what, advice], { confirm: t("Import"), submit, lengthy: true });
  }
  const content = [
    what,
    field(t("Book, to put before bare numbers"), h("input", { name: "book", placeholder: "合集" })),
    row(
      field(
        t("Resolution (dpi)"),
        h("input", { name: "dpi", type: "number", step: "any", placeholder: t("Automatic") }),
      ),
      field(t("Medium"), select([["", t("Automatic")], ...MEDIA], "", { name: "medium" })),
    ),
    files.some(([name]) => /\.(pdf|tiff?)$/i.test(name)) &&
      field(t("Pages"), h("input", { name: "pages", placeholder: "1-3, 8" })),
    checkbox(t("A page shows several fragments: split it"), { name: "split" }),
  ];
  const submit = ({ dpi, split, ...rest }) =>
    takeIn(t("Add scans"), files, "add", {
      ...rest,
      dpi: dpi ? Number(dpi) : null,
      split: Boolean(split),
    });
  ask(t("Add scans"), content, { confirm: t("Add"), submit, lengthy: true });
}

function importTexts(files) {
  if (!files.length) return;
  const title = t("Import transcriptions");
  const content = [
    quiet(t("The table needs the columns id and transcription. New numbers become fragments without a picture.")),
    field(t("Book, to put before bare numbers"), h("input", { name: "book", placeholder: "合集" })),
    field(t("Editor, if these texts are to stand beside yours"), h("input", { name: "text_source" })),
    checkbox(t("Also take numbers that look like mistakes"), { name: "as_new" }),
  ];
  const submit = ({ as_new, ...rest }) => takeIn(title, files, "add", { ...rest, as_new: Boolean(as_new) });
  ask(title, content, { confirm: t("Import"), submit, lengthy: true });
}

export const chooseTexts = () => choose(importTexts, { accept: ".csv,.tsv,.txt,.xlsx,.xls" });

/** Take files and folders that are dropped anywhere on the page. */
export function acceptDrops() {
  const over = (isOver) => (event) => {
    if (!event.dataTransfer.types.includes("Files") || event.target.closest?.("input[type=file]")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", isOver);
  };
  addEventListener("dragover", over(true));
  addEventListener("dragleave", over(false));
  addEventListener("drop", async (event) => {
    over(false)(event);
    if (!event.defaultPrevented) return;
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
    addFiles(
      entries.every(Boolean)
        ? (await Promise.all(entries.map(walk))).flat()
        : named(event.dataTransfer.files),
    );
  });
}

export function showExchange() {
  const out = (label, name) => button(label, () => download(name, "GET", `exports/${name}`));
  const into = (label, kind) =>
    button(label, () =>
      choose((files) => {
        dialog.close();
        takeIn(label, files, `import/${kind}`);
      }),
    );
  const dialog = ask(t("Import and export"), [
    section(
      t("Export"),
      row(
        out(t("Joins"), "joins.xlsx"),
        out(t("Duplicates"), "duplicates.xlsx"),
        out(t("Transcriptions"), "transcriptions.xlsx"),
      ),
      row(
        out(t("Signs as Web Annotations"), "signs.json"),
        out(t("All decisions, for a colleague"), "decisions.json"),
        out(t("A backup, without the pictures"), "backup.zip"),
      ),
      quiet(t("A catalogue is printed from Collection. Plates and join notes are exported from a fragment, Review or the light table.")),
    ),
    section(
      t("Import"),
      row(
        into(t("Decisions, LabelMe or COCO"), "decisions"),
        into(t("A list of known joins"), "known"),
        button(t("A table of transcriptions"), () => dialog.close() ?? chooseTexts()),
      ),
    ),
  ]);
}
