// Builds elements. Strings become text; only `html`, which the server has made safe, is parsed.

/** As in `h("p.note", { dir: "auto" }, "Hello")`. An attribute that is null is left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "html") element.innerHTML = value;
    else if (name.startsWith("on")) element[name] = value;
    else if (value != null) element.setAttribute(name, value);
  }
  return children.length ? fill(element, children) : element;
}

/** Replaces an element's children, leaving out those that a condition made empty. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

export const hint = (key) => key && h("kbd", { "aria-hidden": true }, key);

/** As `onmousedown`, it leaves the focus and the selection where they are, so that Enter still submits. */
export const keepFocus = (event) => event.preventDefault();

export function button(label, onclick, { key, kind = "plain", ...attributes } = {}) {
  const all = { type: "button", "aria-keyshortcuts": key, onclick, onmousedown: keepFocus, ...attributes };
  return h(`button.${kind}`, all, hint(key), h("span", { dir: "auto" }, label));
}

/** Keeps work that nobody sees from delaying what they do. */
export const afterPaint = (work) => requestAnimationFrame(() => setTimeout(work));

/** Rewriting the same words would make a screen reader repeat them. */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
