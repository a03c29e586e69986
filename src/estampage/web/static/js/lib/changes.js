// The one way by which the open view learns that the collection is no longer as it shows it.

import { Silence, get } from "./api.js";
import { afterSaving } from "./saving.js";

const LOOK_EVERY_MS = 1500;
/** While another program keeps writing, redrawing takes at most one part in so many of the time. */
const REST_PER_REFRESH = 5;

/** The server's name for the state that the open view shows. Null if the view must be drawn anew. */
let shownStamp = null;
let visit = null;
let undone;
let looking = Promise.resolve();
let nextLook = null;
let isPressed = false;

const readStamp = afterSaving(() => get("stamp"));

/** Open a view by `show`, and from then on call its visit's `refresh` after every change. */
export async function watch(opened, show) {
  [visit, undone, nextLook, looking] = [null, null, null, Promise.resolve()];
  const stamp = await get("stamp").catch(() => null);
  if (!opened.isOpen) return;
  shownStamp = stamp;
  try {
    await show();
  } finally {
    if (opened.isOpen) visit = opened;
    if (opened.isOpen && shownStamp === null) noticeChanges();
  }
}

async function look() {
  nextLook = null;
  const own = visit;
  let isRefreshing = false;
  try {
    const stamp = own && (await readStamp());
    if (!own?.isOpen || stamp === shownStamp) return;
    const about = undone;
    [shownStamp, undone, isRefreshing] = [stamp, null, true];
    await own.refresh(about);
  } catch (error) {
    if (!(error instanceof Silence)) Promise.reject(error); // Reported as any fault is, but the looking goes on.
    else if (own === visit && isRefreshing) shownStamp = null;
  }
}

/** Refresh the open view if anything has changed. Calls that come during a refresh share the next one. */
export const noticeChanges = () => (nextLook ??= looking = looking.then(look));

/** Refresh the open view, which may have drawn ahead of the server. `about` names a decision that was undone. */
export function redraw(about) {
  shownStamp = null;
  undone = about ?? undone;
  return noticeChanges();
}

/** Resolves once the open view shows every change that has been noticed. */
export const refreshed = () => looking;

/** Pass over a change that the view has drawn by itself, unless another came first. Takes the server's answer. */
export function passOver(answer) {
  const [before, after] = answer.stamps;
  if (shownStamp === before) shownStamp = after;
  return answer;
}

/** Nothing moves under a dialog or a drag, so what the person saves rests on what they saw. */
const isBusy = () => isPressed || document.querySelector("dialog[open]");

export async function keepLooking() {
  for (const kind of ["pointerdown", "pointerup", "pointercancel", "pointermove"])
    addEventListener(kind, ({ buttons }) => (isPressed = buttons > 0), true);
  addEventListener("focus", () => document.querySelector("dialog[open]") || noticeChanges());
  for (let tookMs = 0; ; ) {
    await new Promise((resolve) => setTimeout(resolve, Math.max(LOOK_EVERY_MS, REST_PER_REFRESH * tookMs)));
    const start = performance.now();
    if (!document.hidden && !isBusy()) await noticeChanges();
    tookMs = Math.min(performance.now() - start, 2000);
  }
}
