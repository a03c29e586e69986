// What the server says once, as the page opens: its phrases, and every limit and choice.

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

/** Every request says it, so that the server answers in the page's language. */
export const SPEAKING = { "accept-language": language };

// The token has become a cookie, and should be in no bookmark or screenshot.
if (location.search) history.replaceState(null, "", location.pathname + location.hash);

export const setup = await (await fetch("api/setup", { headers: SPEAKING })).json();
