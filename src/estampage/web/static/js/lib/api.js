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
  constructor(advice) {
    super(advice ?? t("The server does not answer. Is it still running?"));
    this.advice = advice;
  }
}

/** The keys of requests whose answers never came. Sent again with its key, a request is carried out only once. */
const unanswered = new Map();

/** Ask the server, and `read` the body of its answer. */
async function request(read, method, path, body, options = {}) {
  const json = body === undefined || body instanceof FormData ? undefined : JSON.stringify(body);
  const name = `${method} ${path} ${json}`;
  const key = method !== "GET" && (unanswered.get(name) ?? crypto.randomUUID());
  const headers = {
    ...SPEAKING,
    ...(json && { "content-type": "application/json" }),
    ...(key && { "idempotency-key": key }),
  };
  const asSilence = (error, words) => {
    if (error.name === "AbortError") throw error;
    if (key && !(body instanceof FormData)) unanswered.set(name, key);
    throw new Silence(words);
  };
  unanswered.delete(name);
  const response = await fetch(`api/${path}`, { method, headers, body: json ?? body, ...options }).catch(
    asSilence,
  );
  if (response.ok) return read(response).catch(asSilence);
  const { error, kind } = await response.json().catch(() => ({}));
  // A restarted server lets this tab in again once its new address has been opened in any other.
  if (response.status === 401) asSilence(response, error);
  throw new Refusal(
    error ?? t("The server cannot use what the page sent. Reload the page, and try again."),
    kind,
  );
}

export const send = (...asked) => request((response) => response.json(), ...asked);

export const blobOf = (...asked) => request((response) => response.blob(), ...asked);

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
