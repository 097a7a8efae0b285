/** Making elements. Children that are strings become text, and nothing here ever parses markup. */

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function is a listener, under the event's name. False and null are left out.
 * @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  element.append(...present(children));
  return element;
}

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} label
 * @param {() => unknown} click
 * @param {Attributes} [attributes]
 */
export function button(label, click, attributes = {}) {
  return html("button", { type: "button", name: label, click, ...attributes }, label);
}

/**
 * Replace an element's children. The focus stays with the control of the same name, and a list keeps its place.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function refill(parent, ...children) {
  const name = parent.contains(document.activeElement) && document.activeElement?.getAttribute("name");
  const scrolled = parent.querySelector(".ranking")?.scrollTop ?? 0;
  parent.replaceChildren(...present(children));
  if (name) focus(parent.querySelector(`[name="${CSS.escape(name)}"]`));
  const list = parent.querySelector(".ranking");
  const row = list?.querySelector("[aria-pressed=true]");
  if (list && row instanceof HTMLElement) {
    const leastToShowRow = row.offsetTop + row.offsetHeight - list.clientHeight;
    list.scrollTop = Math.min(Math.max(scrolled, leastToShowRow), row.offsetTop);
  }
}

/** @param {Element | null | undefined} element */
export function focus(element) {
  if (element instanceof HTMLElement) element.focus({ preventScroll: true });
}

/** Whether the control that had the focus is gone, so that moving the focus disturbs nobody. */
export function focusIsLost() {
  const active = document.activeElement;
  return !active || active === document.body || active.matches("main, :disabled, [hidden]");
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * A titled box.
 * @param {string} title
 * @param {Child[]} children
 */
export function card(title, ...children) {
  return html("section", { class: "card", "aria-label": title }, html("h2", {}, title), ...children);
}
