import { h } from "./dom.js";
import { t, told } from "./words.js";

/** Something that the person should be told, in words. */
export class Refusal extends Error {}

async function request(method, path, body, options = {}) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const sent = isJson
    ? { body: JSON.stringify(body), headers: { "content-type": "application/json" } }
    : { body };
  const response = await fetch(`api/${path}`, { method, ...sent, ...options }).catch((error) => {
    throw error.name === "AbortError"
      ? error
      : new Refusal(t("The server does not answer. Is it still running?"));
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new Refusal(told(error ?? response.statusText));
}

export const send = async (...given) => (await request(...given)).json();

export const get = (path, query = {}) =>
  send("GET", `${path}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`);

/** Have the browser save the answer as a file. */
export async function download(name, ...given) {
  const href = URL.createObjectURL(await (await request(...given)).blob());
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

export const linkTo = (view, query) =>
  `#/${view}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`;

/** Note a view's state in the address, without opening the view anew. */
export const remember = (view, query) =>
  location.hash.split("?")[0] === `#/${view}` && history.replaceState(null, "", linkTo(view, query));
