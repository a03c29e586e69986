// English is the source. The page's phrases are looked up; the server's sentences are matched to patterns.

export const LANGUAGES = [
  ["en", "English"],
  ["zh-Hans", "简体中文"],
  ["zh-Hant", "繁體中文"],
];

function preferred() {
  if (!navigator.language.startsWith("zh")) return "en";
  return /Hant|TW|HK|MO/.test(navigator.language) ? "zh-Hant" : "zh-Hans";
}

export const language = LANGUAGES.find(([code]) => code === localStorage.language)?.[0] ?? preferred();

export function chooseLanguage(code) {
  localStorage.language = code;
  location.reload();
}

const words =
  language === "en" ? { page: {}, server: {} } : await (await fetch(`api/words/${language}`)).json();
const phrases = new Map(Object.entries(words.page));
const SLOT = /\{([~#]?\w+)\}/g;

const groupFor = (_, slot) => (slot.startsWith("#") ? "(-?[\\d.,]+%?)" : "(.*?)");

const patterns = Object.entries(words.server)
  .sort(([a], [b]) => b.replace(SLOT, "").length - a.replace(SLOT, "").length)
  .map(([english, chinese]) => ({
    test: new RegExp(`^${english.replace(/[.*+?^$()|[\]\\]/g, "\\$&").replace(SLOT, groupFor)}$`, "s"),
    slots: [...english.matchAll(SLOT)].map((slot) => slot[1]),
    chinese,
  }));

/** A phrase of the page, with its `{slots}` filled. */
export const t = (phrase, values = {}) =>
  (phrases.get(phrase) ?? phrase).replace(SLOT, (_, slot) => values[slot].toLocaleString("en"));

/**
 * A sentence from the server. It stays English if it fits no pattern.
 * A `{#slot}` is a number, and a `{~slot}` is itself translated.
 */
export function told(sentence) {
  for (const { test, slots, chinese } of patterns) {
    const found = test.exec(sentence);
    if (!found) continue;
    return chinese.replace(SLOT, (_, slot) => {
      const value = found[slots.indexOf(slot) + 1];
      return slot.startsWith("~") ? told(value) : value;
    });
  }
  return sentence;
}

export const SIDES = [
  ["", t("Unknown")],
  ["obverse", t("Obverse")],
  ["reverse", t("Reverse")],
  ["socket", t("Socket")],
];
export const MEDIA = [
  ["rubbing", t("Rubbing")],
  ["copy", t("Hand copy")],
  ["photograph", t("Photograph")],
];
export const wordFor = (options, value) => options.find(([own]) => own === value)?.[1] ?? value;
