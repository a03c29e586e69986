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

/** Replace an element's children, skipping empty ones. The keyboard keeps its place by `data-focus`. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.focus;
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  if (focused) element.querySelector(`[data-focus="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  return element;
}

/** A button. Its `key` presses it from anywhere on the page. */
export function button(label, onclick, { key, ...properties } = {}) {
  const hint = key?.length === 1 && h("kbd", { "aria-hidden": true }, key);
  const title = key && !hint ? key.replace("Control", "Ctrl") : null;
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

const isTyping = ({ target }) =>
  target.matches("textarea, select, input:not([type=checkbox], [type=range])") || target.closest("dialog");

/** Press the button that has this key. A view's own, even when disabled, hides the header's. */
export function pressShortcut(event) {
  if (isTyping(event) || event.altKey || event.defaultPrevented) return;
  const control = event.ctrlKey || event.metaKey;
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key.replace("Backspace", "Delete");
  const name = CSS.escape(control ? `Control+${event.shiftKey ? "Shift+" : ""}${key}` : key);
  const [own, general] = ["main", "header"].map((part) =>
    document.querySelector(`${part} [aria-keyshortcuts="${name}"]`),
  );
  const pressed = own ?? general;
  if (!pressed) return;
  event.preventDefault();
  if (!event.repeat || pressed.hasAttribute("data-repeats")) pressed.click();
}

/** Wrap an async function so that only its latest call gives a result; earlier ones never settle. */
export function latest(work) {
  let calls = 0;
  return (...given) => {
    const call = ++calls;
    return new Promise((resolve, reject) =>
      work(...given).then(
        (result) => call === calls && resolve(result),
        (error) => call === calls && reject(error),
      ),
    );
  };
}
