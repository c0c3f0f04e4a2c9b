// Moves through the pictures and their sightings, and turns keys and clicks into verdicts.

const MIN_SIDE = 4; // A smaller box comes from a double click.
const undoHistory = new UndoHistory(restore, $("undo"), $("redo"));
let queue; // The pictures in the chosen order.
let picture;
let entries; // Those of `picture`.
let selected; // One of them, if there are any.

// --- Moving about ---

function arrange(order, wanted) {
  localStorage.setItem(store.name, order);
  $(order).checked = true;
  const margin = ({ sightings }) =>
    Math.min(1, ...sightings.map(({ confidence }) => Math.abs(confidence - run.present)));
  queue = [...run.pictures];
  if (order === "doubt") queue.sort((one, other) => margin(one) - margin(other));
  const cell = (own) => element("button", { title: own.id, tabIndex: -1, onclick: () => go(own) });
  $("map").replaceChildren(...queue.map(cell));
  go(wanted ?? queue.find((own) => entriesOf(own).some(isOpen)) ?? queue[0]);
}

// Selects the entry at the place of `wanted`, or else the first that is still to be judged.
function go(to, wanted) {
  viewer.stopPicking();
  if (to !== picture) showPicture(to);
  [picture, entries] = [to, entriesOf(to)];
  selected = entries.find((entry) => wanted && placeOf(entry) === placeOf(wanted));
  selected ??= entries.find(isOpen) ?? entries[0];
  drawEntries(picture, entries, selected, (entry) => {
    go(picture, entry);
    viewer.zoomTo(entry.box);
    scrollToTop();
  });
  drawProgress(picture, queue);
  putInAddress(picture);
  const next = queue[queue.indexOf(picture) + 1];
  for (const src of next ? [next.preview, next.detail] : []) element("img", { src });
}

function step(by) {
  const inTurn = (all) => (by > 0 ? all : [...all].reverse());
  const next = inTurn(entries).slice(inTurn(entries).indexOf(selected) + 1).find(needsALook);
  const neighbour = queue[queue.indexOf(picture) + by];
  if (next) go(picture, next);
  else if (neighbour) go(neighbour, inTurn(entriesOf(neighbour)).find(needsALook));
  if (next && viewer.isZoomed) viewer.zoomTo(next.box);
}

function turn(by) {
  const neighbour = queue[queue.indexOf(picture) + by];
  if (neighbour) go(neighbour);
}

// --- Judging and correcting ---

// Replaces the verdict on `entry`, and selects what is left in its place.
function change(entry, verdict) {
  const state = () => ({ picture, selected, cells: store.cells(picture) });
  const before = state();
  replaceVerdict(picture, entry, verdict);
  go(picture, verdict ?? entry.sighting);
  const after = state();
  if (store.version(before.cells) !== store.version(after.cells)) undoHistory.record(before, after);
}

function restore(state) {
  store.write(state.picture, state.cells);
  go(state.picture, state.selected);
  if (selected && viewer.isZoomed) viewer.zoomTo(selected.box);
}

// Correcting a sighting accepts it.
function amend(changes) {
  change(selected, { sprite: false, ...selected, verdict: "accepted", ...changes });
}

function judge(verdict) {
  const { judged, box } = selected;
  // What was moved is rejected where the model had it.
  amend(verdict === "rejected" ? { verdict, box: judged ?? box, sprite: false } : { verdict });
  step(1);
}

function move() {
  const [left, top, right, bottom] = selected.box;
  const [width, height] = [right - left, bottom - top];
  drawCorner(null, picture);
  viewer.pick($("pick"), "Click or tap the figure's centre.", (centre) => {
    const x = clamp(Math.round(centre.x - width / 2), 0, picture.width - width);
    const y = clamp(Math.round(centre.y - height / 2), 0, picture.height - height);
    amend({ box: [x, y, x + width, y + height] });
  });
}

function pickBox(button, character, onBox) {
  const pickSecond = (first) => {
    drawCorner(first, picture);
    viewer.pick(button, "Now the opposite corner.", ({ x, y }) => {
      if (Math.min(Math.abs(x - first.x), Math.abs(y - first.y)) < MIN_SIDE) return pickSecond(first);
      onBox([Math.min, Math.max].flatMap((end) => [end(x, first.x), end(y, first.y)]));
    });
  };
  drawCorner(null, picture);
  viewer.pick(button, `Click or tap one corner of a box around ${character}.`, pickSecond);
}

function additionButton(character) {
  const add = (box) =>
    change(null, { character, verdict: "accepted", box, judged: null, sprite: false });
  const button = element("button", { onclick: () => pickBox(button, character, add) }, character);
  return button;
}

// --- Keys and clicks ---

const additions = NAMES.map(additionButton);
$("additions").append(...additions);
$("pick").onclick = move;
$("redraw").onclick = () => pickBox($("redraw"), selected.character, (box) => amend({ box }));
$("sprite").onclick = () => amend({ sprite: !selected.sprite });
$("clear").onclick = () => change(selected, null);
$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("previous-picture").onclick = () => turn(-1);
$("next-picture").onclick = () => turn(1);
for (const order of ["names", "doubt"]) $(order).onchange = () => arrange(order);
window.onhashchange = () => go(itemInAddress(run.pictures) ?? picture);

const press = (button) => () => button.click(); // A button that is disabled does nothing.
listenForKeys(
  {
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    ArrowUp: () => turn(-1),
    ArrowDown: () => turn(1),
  },
  {
    ...undoHistory.shortcuts,
    ...Object.fromEntries(additions.slice(0, 9).map((own, place) => [place + 1, press(own)])),
    a: () => selected && judge("accepted"),
    r: () => selected && judge("rejected"),
    z: () => selected && viewer.zoomTo(selected.box),
    m: press($("pick")),
    b: press($("redraw")),
    s: press($("sprite")),
    Backspace: press($("clear")),
    Delete: press($("clear")),
  },
);
listenForVerdicts(judge);
listenForExport(store, run.columns, () => [
  ...run.pictures.flatMap(rowsOf),
  ...(run.saved?.others ?? []),
]);

arrange(localStorage.getItem(store.name) ?? "names", itemInAddress(run.pictures));
