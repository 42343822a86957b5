// Turns key presses into the names that the screen acts on, whatever the keyboard's layout.

const TEXT_BOX = "textarea, select, input:not([type=checkbox], [type=radio])";
const PRESSABLE = "button, summary, a";
const HOST_CONTROL = "input, textarea, select, button, summary, [contenteditable], [role=dialog], [role=listbox]";

function nameOf({ key = "", code, shiftKey }) {
  if (/^[a-z\d?]$/i.test(key)) return key.toLowerCase();
  if (key.length > 1 && key !== "Dead") return key;
  if (code === "Slash" && shiftKey) return "?";
  // Cyrillic letters, and the digit row of a French keyboard, go by their place.
  return /^(?:Key|Digit)(.)$/.exec(code)?.[1].toLowerCase() ?? key;
}

/**
 * Calls `act(name)`, which returns false for a key that is not its own. With `shy`, only while the focus is inside.
 * In a text box only three keys count: Ctrl+Enter as "Enter", Escape as "Leave", and Enter in a search as "Found".
 */
export function listenForKeys(frame, act, { shy, signal }) {
  function pressed(event) {
    const path = event.composedPath();
    const [target] = path;
    if (!path.includes(frame) && (shy || target.closest?.(HOST_CONTROL))) return;
    event.stopPropagation(); // Streamlit has hotkeys of its own
    if (event.isComposing || event.altKey || frame.querySelector("dialog[open]")) return;

    let name = nameOf(event);
    const modified = event.ctrlKey || event.metaKey;
    if (modified) {
      if (name !== "Enter") return;
    } else if (target.matches?.(TEXT_BOX)) {
      if (name === "Enter" && target.matches("input")) name = "Found";
      else if (name === "Escape") name = "Leave";
      else return;
    } else if (name === "Enter" && target.matches?.(PRESSABLE)) return;

    // A key that is held down must not rate the items that follow.
    if (event.repeat && /^(\w|Enter|Found)$/.test(name)) event.preventDefault();
    else if (act(name) !== false) event.preventDefault();
  }
  addEventListener("keydown", pressed, { capture: true, signal });
}
