// The frame around the views. Each has `show(root, query, view)`, and may set `view.refresh` and `view.leave`.

import { get } from "./lib/api.js";
import { blank, button, fill, h, pressShortcut, select } from "./lib/dom.js";
import { acceptDrops, showExchange } from "./lib/files.js";
import { follow } from "./lib/jobs.js";
import { announceChange, showHistory, undoButton } from "./lib/log.js";
import { reportFault } from "./lib/notices.js";
import { LANGUAGES, chooseLanguage, language, t } from "./lib/words.js";

const VIEWS = {
  collection: { title: t("Collection"), module: "./views/collection/browse.js" },
  fragment: { tab: "collection", module: "./views/collection/fragment.js" },
  review: { title: t("Review"), module: "./views/review/queue.js" },
  table: { title: t("Light table"), module: "./views/table/table.js" },
  signs: { title: t("Signs"), module: "./views/signs/signs.js" },
  hands: { title: t("Hands"), module: "./views/hands.js" },
};

const tabs = Object.entries(VIEWS)
  .filter(([, { title }]) => title)
  .map(([name, { title }]) => h("a", { href: `#/${name}` }, title));

let view = {};

function open() {
  const [path, query] = location.hash.slice(2).split("?");
  if (!Object.hasOwn(VIEWS, path)) return location.replace("#/collection");
  const tab = VIEWS[path].tab ?? path;
  for (const link of tabs) link.ariaCurrent = link.hash === `#/${tab}` ? "page" : null;
  document.title = `${VIEWS[tab].title} · Estampage`;

  const root = h("div", { class: `view ${path}` });
  view.leave?.();
  const own = (view = { refresh: open });
  fill(document.querySelector("main"), root);
  import(VIEWS[path].module)
    .then(({ show }) => show(root, Object.fromEntries(new URLSearchParams(query)), own))
    .catch((error) => {
      own.refresh = open;
      fill(root, blank(t("This cannot be shown"), error.name === "AbortError" ? "" : error.message));
    });
}

document.documentElement.lang = language;
fill(
  document.querySelector("header"),
  h("h1", h("img", { src: "seal.svg", alt: "" }), "Estampage"),
  h("nav", tabs),
  undoButton,
  button(t("History"), showHistory, { class: "plain" }),
  button(t("Import and export"), showExchange, { class: "plain" }),
  select(LANGUAGES, language, {
    "aria-label": "Language 语言",
    class: "plain",
    onchange: ({ target }) => chooseLanguage(target.value),
  }),
);

addEventListener("unhandledrejection", reportFault);
addEventListener("keydown", pressShortcut);
addEventListener("hashchange", open);
addEventListener("changed", ({ detail }) => view.refresh(detail));
acceptDrops();
open();
for (const job of await get("jobs")) follow(job).then(() => announceChange());
