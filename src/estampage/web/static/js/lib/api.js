// Asking the server. Whatever changes the collection goes through saving.js instead.

import { h } from "./dom.js";
import { SPEAKING } from "./setup.js";
import { t } from "./words.js";

/** Something that the person should be told, in words. `kind` names the server's error. */
export class Refusal extends Error {
  constructor(words, kind = "") {
    super(words);
    this.kind = kind;
  }
}

/** The server gave no answer, so the same request may yet succeed. */
export class Silence extends Refusal {
  constructor(words = t("The server does not answer. Is it still running?")) {
    super(words);
  }
}

const asSilence = (error) => Promise.reject(error.name === "AbortError" ? error : new Silence());

async function request(method, path, body, options = {}) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const headers = isJson ? { ...SPEAKING, "content-type": "application/json" } : SPEAKING;
  const sent = { method, headers, body: isJson ? JSON.stringify(body) : body, ...options };
  const response = await fetch(`api/${path}`, sent).catch(asSilence);
  if (response.ok) return response;
  const { error, kind } = await response.json().catch(() => ({}));
  // A restarted server lets this tab in again once its new address has been opened in any other.
  if (response.status === 401) throw new Silence(error);
  throw new Refusal(
    error ?? t("The server cannot use what the page sent. Reload the page, and try again."),
    kind,
  );
}

export const send = async (...given) => (await request(...given)).json().catch(asSilence);

export const blobOf = async (...given) => (await request(...given)).blob().catch(asSilence);

/** Empty values are left out, and a list repeats its name. */
export const queryOf = (values) =>
  new URLSearchParams(
    Object.entries(values).flatMap(([name, value]) =>
      value ? [value].flat().map((one) => [name, one]) : [],
    ),
  );

export const get = (path, query = {}) => send("GET", `${path}?${queryOf(query)}`);

/** Have the browser save the answer as a file. */
export async function download(name, ...given) {
  const href = URL.createObjectURL(await blobOf(...given));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const thumbnailOf = (scan) =>
  h("img", {
    src: `api/scans/${scan.key}/thumbnail?${scan.version}`,
    alt: "",
    loading: "lazy",
    draggable: "false",
  });

export const cropOf = (scan, box) => `api/scans/${scan.key}/crop?${queryOf({ box })}`;

export const linkTo = (view, query = {}) => `#/${view}?${queryOf(query)}`;
