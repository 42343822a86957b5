// Text exactly as it was written, with marked spans over it. Offsets count code points.
import { h } from "./dom.js";

// Control and invisible characters, but for white space, and the joiners and selectors that emoji are spelled with.
const UNSEEN = /((?:(?![\t\n\r\u200c\u200d\ufe00-\ufe0f])[\p{Cc}\p{DI}\u2028\u2029\ufff9-\ufffb])+)/u;
const codeOf = (character) => `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;

// Names of characters and of spans are drawn by CSS, so that the element's text stays the output's own.
function revealed(text) {
  const named = (run) => h("span.unseen", { "data-name": [...run].map(codeOf).join(" ") }, run);
  return text.split(UNSEEN).map((part, index) => (index % 2 ? named(part) : part));
}

export function exactText(text, spans = []) {
  if (!spans.length) return h("div.exact", { dir: "auto" }, revealed(text));
  const points = [...text];
  const edges = new Set([0, points.length, ...spans.flatMap((span) => [span.start, span.end])]);
  const cuts = [...edges].sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, index) => {
    const piece = revealed(points.slice(cuts[index], end).join(""));
    const over = spans.filter((span) => span.start < end && end <= span.end);
    const ending = over.filter((span) => span.end === end).map((span) => span.label);
    return over.length ? h("mark", { "data-name": ending.join(", ") || null }, piece) : piece;
  });
  return h("div.exact", { dir: "auto" }, pieces);
}

/** The part of an element's text that is selected, without the spaces around it, or null. */
export function selectedIn(element) {
  const root = element.getRootNode();
  const selection = getSelection();
  if (!selection.rangeCount) return null;
  // In Streamlit the screen is in a shadow root, and browsers differ in how they tell what is selected there.
  const composed = root.host && selection.getComposedRanges?.({ shadowRoots: [root] })[0];
  const range = composed || (root.getSelection?.() ?? selection).getRangeAt(0);
  const text = element.textContent;
  function offset(node, at) {
    const before = new Range();
    before.selectNodeContents(element);
    const side = node.getRootNode() === root ? before.comparePoint(node, at) : -1;
    if (side) return side < 0 ? 0 : text.length;
    before.setEnd(node, at);
    return before.toString().length;
  }
  return spanOf(text, offset(range.startContainer, range.startOffset), offset(range.endContainer, range.endOffset));
}

/** From JavaScript's UTF-16 offsets to code points. */
export function spanOf(text, from, to) {
  const part = text.slice(from, to);
  const start = [...text.slice(0, to - part.trimStart().length)].length;
  return part.trim() ? { start, end: start + [...part.trim()].length } : null;
}
