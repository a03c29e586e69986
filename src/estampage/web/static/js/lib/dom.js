// Building elements. Strings become text nodes, never markup, so an id can hold anything.

/** The properties may be left out. */
function build(element, children) {
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach((entry) => element.style.setProperty(...entry));
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export const h = (tag, ...rest) => build(document.createElement(tag), rest);

export const svg = (tag, ...rest) => build(document.createElementNS("http://www.w3.org/2000/svg", tag), rest);

/**
 * Set an element's children, skipping empty ones. Those that it has already are not touched, so a field keeps
 * its caret and its half-composed characters. Among new ones, the keyboard keeps its place by `data-focus`.
 */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  const wanted = children.flat(Infinity).filter(Boolean);
  const staying = new Set(wanted);
  for (const child of [...element.childNodes]) if (!staying.has(child)) child.remove();
  let next = element.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else if (next) next.before(child);
    else element.append(child);
  }
  if (focused && focused !== document.activeElement) {
    const heir =
      focused.dataset.focus && element.querySelector(`[data-focus="${CSS.escape(focused.dataset.focus)}"]`);
    (focused.isConnected ? focused : heir)?.focus({ preventScroll: true });
  }
  return element;
}

/** A button. Its `key` presses it from anywhere on the page. */
export function button(label, onclick, { key, ...properties } = {}) {
  const hint = key?.length === 1 && h("kbd", { "aria-hidden": true }, key);
  const title = key && !hint ? key.split(" ")[0].replace("Control", "Ctrl") : null;
  const own = { type: "button", onclick, title, "aria-keyshortcuts": key, "data-focus": label };
  return h("button", { ...own, ...properties }, label, hint);
}

export function toggle(label, onchange, { pressed = false, ...properties } = {}) {
  const onclick = ({ currentTarget }) => onchange(currentTarget.ariaPressed !== "true");
  return button(label, onclick, { "aria-pressed": pressed, ...properties });
}

/** `options` are [value, words]. */
export function select(options, chosen, properties = {}) {
  const items = options.map(([value, words]) => h("option", { value, selected: value === chosen }, words));
  return h("select", properties, items);
}

export const field = (label, control) => h("label", { class: "field" }, h("span", label), control);

export const checkbox = (label, properties) =>
  h("label", { class: "check" }, h("input", { type: "checkbox", ...properties }), h("span", label));

export const section = (title, ...children) => h("section", h("h3", title), children);

export const row = (...children) => h("div", { class: "row" }, children);

export const quiet = (...children) => h("p", { class: "quiet" }, children);

export const facts = (pairs) =>
  h(
    "dl",
    { class: "facts" },
    pairs.filter(Boolean).map(([name, value]) => [h("dt", name), h("dd", value)]),
  );

export const blank = (title, words, ...actions) =>
  h("div", { class: "blank" }, h("h2", title), quiet(words), row(actions));

export const percent = (share) =>
  share > 0 && share < 0.01 ? "<1%" : `${Math.min(99, Math.round(100 * share))}%`;

/** Enter, unless it only ends the composing of a character. */
export const isEnter = ({ key, isComposing }) => key === "Enter" && !isComposing;

export const isTyping = ({ target }) =>
  target.matches("textarea, select, input:not([type=checkbox], [type=range])");

/** Press the button that has this key. A view's own comes before the header's. */
export function pressShortcut(event) {
  if (isTyping(event) || document.querySelector("dialog[open]") || event.altKey || event.defaultPrevented)
    return;
  const control = event.ctrlKey || event.metaKey;
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const name = CSS.escape(control ? `Control+${event.shiftKey ? "Shift+" : ""}${key}` : key);
  const [own, general] = ["main", "header"].map((part) =>
    document.querySelector(`${part} [aria-keyshortcuts~="${name}"]`),
  );
  const pressed = own ?? general;
  if (!pressed) return;
  event.preventDefault();
  if (!event.repeat || pressed.hasAttribute("data-repeats")) pressed.click();
}

/** Wrap an async function so that a call that is overtaken by a later one gets the later one's result. */
export function latest(work) {
  let newest;
  return async (...given) => {
    let awaited = (newest = work(...given));
    for (;;) {
      await awaited.catch(() => {});
      if (awaited === newest) return awaited;
      awaited = newest;
    }
  };
}
