// Where the person is in each list: how much of it was loaded, and which items stood at the top.

import { inTab } from "./state.js";

const KEPT_PLACES = 60;
const KEPT_ANCHORS = 12;

/** A place is { count, chosenIds, scrollTop, anchors }. Each anchor is an item's name and its distance from the top. */
export const placeAt = (question) => new Map(inTab.get("places")).get(question);

export function keepPlace(question, place) {
  const others = (inTab.get("places") ?? []).filter(([name]) => name !== question);
  inTab.set("places", [...others, [question, place]].slice(-KEPT_PLACES));
}

/** The element that scrolls a list. Null while the list is not on the page. */
export function scrollerOf(list) {
  let element = list?.checkVisibility() ? list : null;
  while (element && getComputedStyle(element).overflowY !== "auto") element = element.parentElement;
  return element;
}

const topOf = (element) => element.getBoundingClientRect().top;

/** Measure the place in a list that is on the page. */
export function measurePlace(list, scroller) {
  const [items, top] = [[...list.children], topOf(scroller)];
  const first = items.findIndex((item) => item.getBoundingClientRect().bottom > top);
  const anchors = items
    .slice(first, first + KEPT_ANCHORS)
    .map((item) => [item.dataset.item, topOf(item) - top]);
  return { scrollTop: scroller.scrollTop, anchors };
}

/** Scroll a list so that a place's items stand where they stood. The median passes over any that has moved away. */
export function goToPlace(list, scroller, { scrollTop = 0, anchors = [] }) {
  const items = new Map([...list.children].map((item) => [item.dataset.item, item]));
  const shifts = anchors
    .filter(([name]) => scrollTop && name && items.has(name))
    .map(([name, distance]) => topOf(items.get(name)) - topOf(scroller) - distance)
    .sort((a, b) => a - b);
  scroller.scrollTop = shifts.length ? scroller.scrollTop + shifts[shifts.length >> 1] : scrollTop;
}
