// Runs what both pages have around the viewer: the keys, the export button and the shared marks.

const viewer = new Viewer();

// Both arguments have an action for each name that `shortcutOf` gives. Those in `held` repeat.
function listenForKeys(held, once) {
  const repeating = { ...viewer.shortcuts, ...held };
  document.onkeydown = (event) => {
    const name = shortcutOf(event);
    if (event.target.type === "number") {
      if (name === "Enter") event.target.blur();
      return;
    }
    const takeTheRing = name === "Enter" && viewer.isPicking && (() => viewer.pickAt());
    const action = takeTheRing || repeating[name] || once[name];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || name in repeating) action();
  };
}

// The second tap of a double tap would judge the next item unseen. A tap elsewhere in between
// shows that the two are meant apart, however quick they are.
function listenForVerdicts(judge) {
  const DOUBLE_TAP_MS = 500;
  let last = -Infinity;
  document.addEventListener("click", ({ target, timeStamp }) => {
    const button = target.closest("#verdicts > button");
    const isRepeat = timeStamp - last < DOUBLE_TAP_MS;
    last = button ? timeStamp : -Infinity;
    if (button && !button.disabled && !isRepeat) judge(button.id);
  });
}

// `rows` returns the file's rows as they are when the button is pressed.
function listenForExport(store, columns, rows) {
  $("export").onclick = () => {
    store.noteExport();
    downloadCsv("verdicts.csv", columns, rows());
    $("exported").hidden = false;
    drawWaiting(store);
  };
}

function drawWaiting(store) {
  const waiting = store.notExported().length;
  $("waiting").textContent = waiting ? `${waiting} not exported` : "";
}

function showPicture(picture) {
  viewer.show(picture);
  scrollToTop();
}

function scrollToTop() {
  for (const scrolled of [window, document.querySelector("aside")]) scrolled.scrollTo(0, 0);
}

// The page's address ends with the item's id, so that a reload or a link opens the same one.
function putInAddress({ id }) {
  history.replaceState(null, "", `#${encodeURIComponent(id)}`);
}

function itemInAddress(items) {
  return items.find(({ id }) => location.hash === `#${encodeURIComponent(id)}`);
}

function pathAround([left, top, right, bottom]) {
  return `M${left},${top} H${right} V${bottom} H${left} z`;
}

function drawOutline(box) {
  $("outline").setAttribute("d", box ? pathAround(box) : "");
}

// Leads in from the picture's edges, since a box alone is hard to spot in a large scene.
function drawGuides(box, { width, height }) {
  if (!box) return $("guides").setAttribute("d", "");
  const [left, top, right, bottom] = box;
  const [x, y] = [(left + right) / 2, (top + bottom) / 2];
  const across = `M0,${y} H${Math.max(0, left)} M${width},${y} H${Math.min(width, right)}`;
  const down = `M${x},0 V${Math.max(0, top)} M${x},${height} V${Math.min(height, bottom)}`;
  $("guides").setAttribute("d", `${across} ${down}`);
}

// Returns a button around a crop. Pointing at it outlines the crop's place in the scene.
function cropButton(picture, box, title, onclick) {
  const hover = { onpointerenter: () => drawOutline(box), onpointerleave: () => drawOutline(null) };
  return element("button", { className: "crop", title, onclick, ...hover }, picture);
}
