// Helpers for building a page. Users' text is only ever set as text.

const $ = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const percent = (share) => `${Math.round(100 * share)}%`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Names a key with its modifiers, as in "r", "Shift+ArrowUp" or "Ctrl+Shift+z".
function shortcutOf({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  const [isCharacter, isCommand] = [key.length === 1, ctrlKey || metaKey];
  const isShifted = shiftKey && (isCommand || !isCharacter); // Some keyboards need Shift for "+".
  const parts = [isCommand && "Ctrl", altKey && "Alt", isShifted && "Shift"];
  return [...parts.filter(Boolean), isCharacter ? key.toLowerCase() : key].join("+");
}
