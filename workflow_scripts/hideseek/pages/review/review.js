// What both pages do: navigation, verdicts, undo, progress, export and the shared keys.
//
// An item is a mission or a picture, and has one row in the store. An entry is what gets a verdict:
// a mission's answer, or one of a picture's sightings. It has a `box`, a `verdict` or null, and
// `isOptional` if the review is complete without one.
//
// A page extends `Review` with:
// - `useView(view)`, which stores the choice of order and returns the items in that order
// - `entriesOf(item)`, and `findEntry(wanted)` for the one that `wanted` has become
// - `record(verdict)` and `clear()` for the selected entry
// - `draw()`, `colourOf(entries)` for the progress bar, and `exportedRows()`

const DOUBLE_TAP_MS = 300; // On a button. Nobody judges an entry in less.
const CROP_SCALE = 2.5; // A box often holds only the body or the face. The hat must show too.

const isUnjudged = (entry) => entry.verdict === null;
const isOpen = (entry) => isUnjudged(entry) && !entry.isOptional;
const isStop = (entry) => !isUnjudged(entry) || !entry.isOptional; // For the arrows.

class Review {
  viewer = new Viewer(() => this.#checkpoint());
  view; // The `order`, and any settings of it.
  queue; // The items in that order.
  item;
  entries; // Those of `item`.
  selected; // One of them, if there are any.
  #undoable = [];
  #redoable = [];

  constructor(store) {
    this.store = store;
  }

  // `keys` has the page's own shortcuts. Those of `repeatingKeys` repeat while they are held.
  start(view, keys, repeatingKeys = {}) {
    this.#listenForKeys(keys, repeatingKeys);
    this.#listenForClicks();
    // The address ends with the item's id, so that a reload or a link opens the same one.
    const inAddress = () => run.items.find((item) => location.hash === addressOf(item));
    window.onhashchange = () => this.arrange({}, inAddress());
    this.store.followOtherTabs(() => this.redraw());
    this.arrange(view, inAddress());
  }

  // --- Navigation ---

  arrange(changes, wanted, entry) {
    this.view = { ...this.view, ...changes };
    this.queue = this.useView(this.view);
    if (wanted && !this.queue.includes(wanted)) return this.arrange({ order: "doubt" }, wanted);
    $(this.view.order).checked = true;
    const cell = (item) =>
      element("button", { title: item.id, tabIndex: -1, onclick: () => this.go(item) });
    $("map").replaceChildren(...this.queue.map(cell));
    this.go(wanted ?? this.#firstOpen(this.queue) ?? this.queue[0], entry);
  }

  // Shows an item, with the entry `wanted` or else the first open one.
  go(item, wanted) {
    this.viewer.use(null);
    if (item !== this.item) {
      this.viewer.show(item);
      scrollToTop();
    }
    this.item = item;
    this.entries = this.entriesOf(item);
    this.selected = (wanted && this.findEntry(wanted)) ?? this.entries.find(isOpen);
    this.selected ??= this.entries[0];
    $("title").textContent = $("title").title = item.id;
    $("note").textContent = "";
    drawOutline(null);
    drawGuides(this.selected?.box, item);
    this.draw();
    this.#drawProgress();
    history.replaceState(null, "", addressOf(item));
    const next = this.queue[this.queue.indexOf(item) + 1];
    for (const src of next ? [next.preview, next.detail] : []) element("img", { src });
  }

  redraw() {
    this.go(this.item, this.selected);
  }

  // Goes to the previous or the next entry, judged or not.
  step(by) {
    const inTurn = (all) => (by > 0 ? all : [...all].reverse());
    const entries = inTurn(this.entries);
    const next = entries.slice(entries.indexOf(this.selected) + 1).find(isStop);
    const neighbour = this.queue[this.queue.indexOf(this.item) + by];
    if (next) this.#select(next);
    else if (neighbour) this.go(neighbour, inTurn(this.entriesOf(neighbour)).find(isStop));
  }

  // Never goes to a judged entry, whose verdict the next key would overwrite. A user who judges an
  // optional entry is offered the item's other optional ones too.
  #goToNextOpen() {
    const isWanted = this.selected.isOptional ? isUnjudged : isOpen;
    const next = following(this.entries, this.selected).find(isWanted);
    if (next) return this.#select(next);
    const item = this.#firstOpen(following(this.queue, this.item));
    if (item) this.go(item);
  }

  #select(entry) {
    this.go(this.item, entry);
    if (this.viewer.isZoomed) this.viewer.zoomTo(entry.box);
  }

  #firstOpen(items) {
    return items.find((item) => this.entriesOf(item).some(isOpen));
  }

  // --- Changes ---

  judge(verdict) {
    if (!this.selected) return;
    this.record(verdict);
    this.#goToNextOpen();
  }

  // Writes cells of the item's row as one step to undo, and then selects `wanted`.
  write(cells, wanted = this.selected) {
    const before = this.#state();
    this.store.write(this.item, cells);
    this.go(this.item, wanted);
    const after = this.#state();
    if (before.version !== after.version) {
      this.#setHistory([...this.#undoable, { before, after }], []);
    }
  }

  #undo() {
    const step = this.#undoable.at(-1);
    if (!step) return;
    const redoable = this.#replay(step.after, step.before) ? [step] : [];
    this.#setHistory(this.#undoable.slice(0, -1), [...this.#redoable, ...redoable]);
  }

  #redo() {
    const step = this.#redoable.at(-1);
    if (!step) return;
    const undoable = this.#replay(step.before, step.after) ? [step] : [];
    this.#setHistory([...this.#undoable, ...undoable], this.#redoable.slice(0, -1));
  }

  // Returns false, and changes nothing, if another tab has changed the row since.
  #replay(from, to) {
    const isCurrent = this.store.version(this.store.row(from.item)) === from.version;
    if (isCurrent) this.store.write(to.item, to.row);
    this.arrange(to.view, to.item, to.selected);
    if (this.selected && this.viewer.isZoomed) this.viewer.zoomTo(this.selected.box);
    if (!isCurrent) $("note").textContent = "Another tab has changed this since, so it stays.";
    return isCurrent;
  }

  #checkpoint() {
    const [{ item, row, selected }, ...steps] = [this.#state(), this.#undoable, this.#redoable];
    return () => {
      this.store.write(item, row);
      this.#setHistory(...steps);
      this.go(item, selected);
    };
  }

  #state() {
    const row = this.store.row(this.item);
    return { ...pick(this, ["view", "item", "selected"]), row, version: this.store.version(row) };
  }

  #setHistory(undoable, redoable) {
    [this.#undoable, this.#redoable] = [undoable, redoable];
    $("undo").disabled = !undoable.length;
    $("redo").disabled = !redoable.length;
  }

  #export() {
    this.store.noteExport();
    downloadCsv("verdicts.csv", run.columns, this.exportedRows().concat(run.saved?.others ?? []));
    this.#drawProgress();
    $("exported").hidden = false;
    $("exported").scrollIntoView({ block: "nearest" });
  }

  // --- Drawing ---

  #drawProgress() {
    const all = this.queue.map((item) => this.entriesOf(item));
    [...$("map").children].forEach((cell, place) => {
      cell.className = this.colourOf(all[place]) ?? "";
      cell.classList.toggle("here", this.queue[place] === this.item);
    });
    const judged = all.filter((entries) => !entries.some(isOpen)).length;
    const waiting = this.store.notExported().length;
    $("judged").textContent = `${judged} of ${all.length} judged`;
    $("waiting").textContent = waiting ? `${waiting} not exported` : "";
    $("done").hidden = judged < all.length;
  }

  drawVerdict(verdict) {
    for (const button of $("verdicts").children) {
      button.setAttribute("aria-pressed", button.id === verdict);
    }
  }

  // Returns a button that shows a box of the item's picture with its surroundings. Pointing at it
  // outlines the box in the scene.
  cropButton(box, title, onclick = () => this.zoomTo(box)) {
    const { width, height, detail } = this.item;
    const button = $("crop").content.firstElementChild.cloneNode(true);
    const { x, y } = centreOf(box);
    const side = CROP_SCALE * Math.max(box[2] - box[0], box[3] - box[1]);
    const [frame, image, outline] = button.querySelectorAll("*");
    frame.setAttribute("viewBox", `${x - side / 2} ${y - side / 2} ${side} ${side}`);
    setAttributes(image, { href: detail, width, height });
    outline.setAttribute("d", pathAround(box));
    button.onpointerenter = () => drawOutline(box);
    button.onpointerleave = () => drawOutline(null);
    return Object.assign(button, { title, onclick });
  }

  zoomTo(box) {
    this.viewer.zoomTo(box);
    $("viewer").scrollIntoView({ block: "nearest" });
  }

  // --- Input ---

  #listenForKeys(keys, repeatingKeys) {
    const repeating = {
      ...this.viewer.shortcuts,
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
      ...repeatingKeys,
    };
    const actions = {
      ...repeating,
      "Ctrl+z": () => this.#undo(),
      "Ctrl+Shift+z": () => this.#redo(),
      "Ctrl+y": () => this.#redo(),
      o: () => document.querySelector("[name=order]:not(:checked)").click(),
      m: press($("pick")),
      z: () => $("chosen").querySelector("button")?.click(),
      Backspace: press($("clear")),
      Delete: press($("clear")),
      ...keys,
    };
    document.onkeydown = (event) => {
      const [name, { type }] = [shortcutOf(event), event.target];
      if (type === "number" || (type === "radio" && /^(Arrow|Enter)/.test(name))) {
        if (name === "Enter") event.target.blur();
        return;
      }
      const takesTheRing = name === "Enter" && this.viewer.hasTool;
      const action = takesTheRing ? () => this.viewer.tapAt() : actions[name];
      // A held Enter would press the focused button again and again.
      if (action || (name === "Enter" && event.repeat)) event.preventDefault();
      if (!event.repeat || name in repeating) action?.();
    };
  }

  #listenForClicks() {
    // After a click on a `.once` button, the second tap of a double tap would hit something new.
    let last = null;
    const dropSecondTap = (event) => {
      if (!event.detail) return; // It comes from a key.
      const isSecond = last && isDoubleTap(last, event, DOUBLE_TAP_MS);
      if (!isSecond) return void (last = event.target.closest(".once") && event);
      event.stopPropagation();
      event.preventDefault();
      $("note").textContent = "A double tap counts once.";
    };
    document.addEventListener("click", dropSecondTap, { capture: true });

    for (const button of $("verdicts").children) button.onclick = () => this.judge(button.id);
    for (const radio of document.getElementsByName("order")) {
      radio.onchange = () => this.arrange({ order: radio.id });
      // After a click, the arrow keys must step through the entries and not through the orders.
      radio.onclick = (event) => event.detail && radio.blur();
    }
    $("previous").onclick = () => this.step(-1);
    $("next").onclick = () => this.step(1);
    $("undo").onclick = () => this.#undo();
    $("redo").onclick = () => this.#redo();
    $("clear").onclick = () => this.clear();
    $("export").onclick = $("export-done").onclick = () => this.#export();
  }
}

// Returns an action for a key. It does nothing while the button is disabled.
function press(button) {
  return () => button.click();
}

// Returns the members after `current`, and then those before it.
function following(all, current) {
  const place = all.indexOf(current);
  return [...all.slice(place + 1), ...all.slice(0, place)];
}

function addressOf({ id }) {
  return `#${encodeURIComponent(id)}`;
}

function scrollToTop() {
  for (const scrolled of [window, document.querySelector("aside")]) scrolled.scrollTo(0, 0);
}

function drawOutline(box) {
  $("outline").setAttribute("d", box ? pathAround(box) : "");
}

// Draws lines from the picture's edges to a box, which alone is hard to spot in a large scene.
function drawGuides(box, { width, height }) {
  if (!box) return $("guides").setAttribute("d", "");
  const [[left, top, right, bottom], { x, y }] = [box, centreOf(box)];
  const across = `M0,${y} H${Math.max(0, left)} M${width},${y} H${Math.min(width, right)}`;
  const down = `M${x},0 V${Math.max(0, top)} M${x},${height} V${Math.min(height, bottom)}`;
  $("guides").setAttribute("d", `${across} ${down}`);
}
