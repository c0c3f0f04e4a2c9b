// Helpers for elements, input events and boxes. Users' text is only ever set as text.
// A box is [left, top, right, bottom] and a point is {x, y}.

const $ = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const percent = (share) => `${Math.round(100 * share)}%`;
const pick = (object, names) => Object.fromEntries(names.map((name) => [name, object[name]]));
const distance = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function setAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, value);
}

// Names a key with its modifiers, as in "r", "Shift+ArrowUp" or "Ctrl+Shift+z".
function shortcutOf({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  const [isCharacter, isCommand] = [key.length === 1, ctrlKey || metaKey];
  const isShifted = shiftKey && (isCommand || !isCharacter); // Some keyboards need Shift for "+".
  const parts = [isCommand && "Ctrl", altKey && "Alt", isShifted && "Shift"];
  return [...parts.filter(Boolean), isCharacter ? key.toLowerCase() : key].join("+");
}

// Tells whether the second of two pointer events came at the same place, within `milliseconds`.
function isDoubleTap(first, second, milliseconds) {
  const slack = second.pointerType === "mouse" ? 8 : 30;
  return second.timeStamp - first.timeStamp < milliseconds && distance(first, second) < slack;
}

function centreOf([left, top, right, bottom]) {
  return { x: (left + right) / 2, y: (top + bottom) / 2 };
}

function shifted(box, from, to) {
  return box.map((edge, side) => edge + (side % 2 ? to.y - from.y : to.x - from.x));
}

function boxBetween(one, other) {
  return [Math.min, Math.max].flatMap((end) => [end(one.x, other.x), end(one.y, other.y)]);
}

function pathAround([left, top, right, bottom]) {
  return `M${left},${top} H${right} V${bottom} H${left} z`;
}
