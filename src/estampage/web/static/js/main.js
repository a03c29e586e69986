// The frame around the views. Each has `show(root, query, visit)`; for the `Visit`, see lib/state.js.

import { Silence, get } from "./lib/api.js";
import { keepLooking, watch } from "./lib/changes.js";
import { blank, button, fill, h, pressShortcut, select } from "./lib/dom.js";
import { acceptDrops, showExchange } from "./lib/files.js";
import { follow, ownJobs } from "./lib/jobs.js";
import { moves, redoButton, showHistory, undoButton } from "./lib/log.js";
import { clearFault, reportFault, wordsOf } from "./lib/notices.js";
import { LANGUAGES, chooseLanguage, language } from "./lib/setup.js";
import { Visit } from "./lib/state.js";
import { t } from "./lib/words.js";

const VIEWS = {
  collection: { title: t("Collection"), module: "./views/collection/browse.js" },
  fragment: { tab: "collection", module: "./views/collection/fragment.js" },
  copy: { tab: "collection", module: "./views/copy.js" },
  review: { title: t("Review"), module: "./views/review/queue.js" },
  hunt: { title: t("Hunt"), module: "./views/hunt.js" },
  table: { title: t("Light table"), module: "./views/table/table.js" },
  signs: { title: t("Signs"), module: "./views/signs/signs.js" },
  texts: { title: t("Texts"), module: "./views/texts.js" },
  classify: { title: t("Classify"), module: "./views/classify.js" },
  hands: { title: t("Hands"), module: "./views/hands.js" },
};

const tabs = Object.entries(VIEWS)
  .filter(([, { title }]) => title)
  .map(([name, { title }]) => h("a", { href: `#/${name}` }, title));

/** A browser never tries again to load a module that once failed, so all are loaded while the server is there. */
const loadAll = () => Object.values(VIEWS).forEach(({ module }) => import(module).catch(() => {}));

let visit;

async function open() {
  const [path, query] = location.hash.slice(2).split("?");
  if (!Object.hasOwn(VIEWS, path)) return location.replace("#/collection");
  const tab = VIEWS[path].tab ?? path;
  for (const link of tabs) link.ariaCurrent = link.hash === `#/${tab}` ? "page" : null;
  document.title = `${VIEWS[tab].title} · Estampage`;

  const root = h("div", { class: `view ${path}` });
  visit?.close();
  clearFault();
  const own = (visit = new Visit(path));
  fill(document.querySelector("main"), root);
  await watch(own, async () => {
    try {
      const { show } = await import(VIEWS[path].module).catch(() => Promise.reject(new Silence()));
      if (own.isOpen) await show(root, Object.fromEntries(new URLSearchParams(query)), own);
    } catch (error) {
      own.refresh = open;
      const again = button(t("Try again"), () => location.reload());
      fill(root, blank(t("This cannot be shown"), error.name === "AbortError" ? "" : wordsOf(error), again));
      if (error instanceof TypeError) throw error;
    }
  });
}

moves.reverseSaved = async (...given) => (await import("./views/table/document.js")).reverseSavedMove(...given);

document.documentElement.lang = language;
fill(
  document.querySelector("header"),
  h("h1", h("img", { src: "seal.svg", alt: "" }), h("span", "Estampage")),
  h("nav", tabs),
  undoButton,
  redoButton,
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
keepLooking();
acceptDrops();
open().finally(() => setTimeout(loadAll, 1000));
const left = ownJobs();
const running = await get("jobs");
for (const job of running) follow(job);
// These ended while the page was loading. Only their steps still matter.
for (const job of left) if (!running.some(({ id }) => id === job.id)) follow(job).catch(() => {});
