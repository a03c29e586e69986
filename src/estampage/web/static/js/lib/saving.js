// The one way by which changes reach the server: in order, one at a time, and patiently while it is away.

import { Silence, send } from "./api.js";
import { fill, latest } from "./dom.js";
import { t } from "./words.js";

const RETRY_MS = [300, 1000, 2000];

let last = Promise.resolve();
let begun = 0;
let waiting = 0;
let advice;

/** Whether a change waits for a server that does not answer. The window hears "saving" when this changes. */
export let isHeldUp = false;

function report(heldUp) {
  const changed = heldUp !== isHeldUp;
  isHeldUp = heldUp;
  const words = t("The server does not answer. Changes that wait for it: {count}. Keep this tab open.", {
    count: waiting,
  });
  fill(document.querySelector("#away"), heldUp && [words, advice && ` ${advice}`]);
  if (changed) dispatchEvent(new Event("saving"));
}

/** Run `work` after all that was asked for before it. It is run again for as long as the server is silent. */
export function inTurn(work) {
  const patiently = async () => {
    for (let tries = 0; ; tries++) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof Silence)) throw error;
        advice = error.advice;
        report(true);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS[tries] ?? RETRY_MS.at(-1)));
      }
    }
  };
  begun++;
  waiting++;
  report(isHeldUp);
  const result = last.then(patiently).finally(() => {
    waiting--;
    report(false);
  });
  last = result.catch(() => {});
  return result;
}

/**
 * Send a change in its turn. The `shown` thing names in `seen` what the change rests on. The answer renews
 * that for the next change, so quick edits follow each other, while one made elsewhere refuses them all.
 */
export const save = (method, path, body, shown) =>
  inTurn(async () => {
    const answer = await send(method, path, shown ? { ...body, seen: shown.seen } : body);
    if (shown && answer.seen !== undefined) shown.seen = answer.seen;
    return answer;
  });

/** Hold back all readings, as while something is dragged, until the function that this gives is called. */
export function hold() {
  const { promise, resolve } = Promise.withResolvers();
  inTurn(() => promise);
  return resolve;
}

/** Wrap a reading of the server so that it shows every change made on this page, and only its latest call counts. */
export const afterSaving = (read) =>
  latest(async (...given) => {
    for (;;) {
      const before = begun;
      await last;
      const result = begun === before && (await read(...given));
      if (begun === before) return result;
    }
  });

addEventListener("beforeunload", (event) => waiting && event.preventDefault());
