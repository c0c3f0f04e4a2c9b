// The page of `locate`. A picture's row has one cell: its `verdicts`, each as `Verdict` in Python.
// Two things are kept in the browser alone, so that a change can be changed back: `sprite` on a
// rejected box, and `beforeSprite`, the verdict from before "Use as sprite" accepted the box.

const EDGES = ["left", "top", "right", "bottom"];
const FIELDS = ["character", "verdict", "box", "judged", "sprite"];
const NAMES = run.characters.map(({ name }) => name);
const savedVerdicts = new Map(Object.entries(run.saved?.by_picture ?? {}));
const savedRows = [...savedVerdicts].map(([key, verdicts]) => [key, asRow(verdicts)]);

const store = new RowStore({
  name: JSON.stringify(["hideseek locate", location.pathname]),
  savedRows: run.saved && Object.fromEntries(savedRows),
  blank: () => ({ verdicts: null }),
  editable: ["verdicts"],
  version: ({ verdicts }) => (verdicts ? JSON.stringify([verdicts.map(asExported)]) : ""),
});

// --- What the verdicts mean ---

// Identifies a sighting, a verdict or an entry within its picture.
function placeOf({ character, box }) {
  return JSON.stringify([character, box]);
}

function originOf({ character, judged, box }) {
  return placeOf({ character, box: judged ?? box });
}

// Sorted, so that the same verdicts give the same version in whatever order a file has them.
function asRow(verdicts) {
  const plain = verdicts.map((verdict) => pick(verdict, [...FIELDS, "beforeSprite"]));
  plain.sort((one, other) => (placeOf(one) < placeOf(other) ? -1 : 1));
  return { verdicts: plain.length ? plain : null };
}

function asExported(verdict) {
  return { ...pick(verdict, FIELDS), sprite: verdict.sprite && verdict.verdict === "accepted" };
}

function verdictsOn(picture) {
  return store.row(picture).verdicts ?? [];
}

// Returns the sightings that a verdict covers, as `_covered` does in Python.
function coveredBy({ character, verdict, judged, box }, { sightings }) {
  const area = (own) => Math.max(0, own[2] - own[0]) * Math.max(0, own[3] - own[1]);
  const shared = (one, other) =>
    area(one.map((edge, side) => (side < 2 ? Math.max : Math.min)(edge, other[side])));
  const iou = (one, other) => shared(one, other) / (area(one) + area(other) - shared(one, other));
  const ios = (one, other) => shared(one, other) / Math.min(area(one), area(other));
  const overlap = (other) =>
    Math.max((verdict === "accepted" ? ios : iou)(box, other), iou(judged ?? box, other));
  return sightings
    .filter((own) => own.character === character && overlap(own.box) >= run.minOverlap)
    .sort((one, other) => iou(judged ?? box, other.box) - iou(judged ?? box, one.box));
}

function outcomeOf({ verdict, box, judged }) {
  if (verdict !== "accepted" || String(box) === String(judged)) return verdict;
  return judged ? "moved" : "added";
}

// Worded so that nobody takes it for a verdict.
function confidenceOf({ sighting }) {
  if (!sighting) return "The model did not find this one";
  const likely = sighting.confidence >= run.threshold ? "Likely" : "Unlikely";
  return `${likely}, by the model (${sighting.confidence.toFixed(2)})`;
}

// --- The page ---

class LocateReview extends Review {
  useView({ order }) {
    localStorage.setItem(store.name, order);
    const margin = ({ sightings }) =>
      Math.min(1, ...sightings.map(({ confidence }) => Math.abs(confidence - run.threshold)));
    const byDoubt = (one, other) => margin(one) - margin(other);
    return order === "doubt" ? [...run.items].sort(byDoubt) : run.items;
  }

  // Returns each verdict, with the `sighting` that it is about if this run has one, and each
  // sighting that no verdict covers. They are in the cast's order, and then best first.
  entriesOf(picture) {
    const verdicts = verdictsOn(picture).filter(({ character }) => NAMES.includes(character));
    const covered = verdicts.map((verdict) => coveredBy(verdict, picture));
    const unjudged = picture.sightings.filter((sighting) => !covered.flat().includes(sighting));
    const entries = [
      ...verdicts.map((verdict, place) => ({ ...verdict, sighting: covered[place][0] })),
      ...unjudged.map((own) => ({ ...own, verdict: null, judged: own.box, sighting: own })),
    ];
    // Unlikely runners-up are many, and reach no COCO file.
    for (const entry of entries) {
      entry.isOptional = entry.sighting?.rank > 1 && entry.sighting.confidence < run.threshold;
    }
    const rank = ({ sighting }) => sighting?.rank ?? 0;
    const order = ({ character }) => NAMES.indexOf(character);
    return entries.sort((one, other) => order(one) - order(other) || rank(one) - rank(other));
  }

  findEntry(wanted) {
    return (
      this.entries.find((entry) => placeOf(entry) === placeOf(wanted)) ??
      this.entries.find(({ sighting }) => sighting && sighting === wanted.sighting)
    );
  }

  colourOf(entries) {
    return entries.some(isOpen) ? null : "accepted";
  }

  // A picture without verdicts gets a row too, so that the file is never empty.
  exportedRows() {
    const cellsOf = (prefix, box) => EDGES.map((edge, side) => [prefix + edge, box?.[side]]);
    return run.items.flatMap((picture) => {
      const saved = savedVerdicts.get(picture.key) ?? [];
      const rows = verdictsOn(picture).map((own) => ({
        ...saved.find((other) => originOf(other) === originOf(own))?.notes,
        ...Object.fromEntries([...cellsOf("", own.box), ...cellsOf("judged_", own.judged)]),
        ...pick(own, ["character", "verdict"]),
        sprite: asExported(own).sprite ? "yes" : null,
      }));
      const names = { picture: picture.id, fingerprint: picture.mark };
      return (rows.length ? rows : [{}]).map((row) => ({ ...row, ...names }));
    });
  }

  turn(by) {
    const neighbour = this.queue[this.queue.indexOf(this.item) + by];
    if (neighbour) this.go(neighbour);
  }

  record(verdict) {
    this.#amend({ verdict });
  }

  clear() {
    this.#replace(this.selected, null);
  }

  toggleSprite() {
    const { verdict, beforeSprite } = this.selected;
    if (!asExported(this.selected).sprite) this.#amend({ sprite: true, beforeSprite: verdict });
    else if (beforeSprite === null) this.clear();
    else this.#amend({ sprite: false, verdict: beforeSprite ?? verdict });
  }

  moveTool() {
    const [left, top, right, bottom] = this.selected.box;
    const [width, height] = [right - left, bottom - top];
    return this.viewer.moveTool($("pick"), this.selected.box, (centre) => {
      const x = clamp(Math.round(centre.x - width / 2), 0, this.item.width - width);
      const y = clamp(Math.round(centre.y - height / 2), 0, this.item.height - height);
      this.#amend({ box: [x, y, x + width, y + height] });
    });
  }

  redrawTool() {
    const { character } = this.selected;
    return this.viewer.drawTool($("redraw"), character, (box) => this.#amend({ box }));
  }

  addTool(button, character) {
    const added = { character, verdict: "accepted", judged: null, sprite: false };
    return this.viewer.drawTool(button, character, (box) => this.#replace(null, { ...added, box }));
  }

  // Changes the selected entry. That accepts it, unless `changes` has another verdict.
  #amend(changes) {
    const entry = { sprite: false, ...this.selected, verdict: "accepted", beforeSprite: undefined };
    this.#replace(this.selected, { ...entry, ...changes });
  }

  // Puts `verdict` in the place of the one on `entry`. Either may be null. Matching by origin too
  // finds a box that another tab has just moved.
  #replace(entry, verdict) {
    const isReplaced = (own) =>
      (entry && originOf(own) === originOf(entry)) ||
      (verdict && placeOf(own) === placeOf(verdict));
    const others = verdictsOn(this.item).filter((own) => !isReplaced(own));
    this.write(asRow(verdict ? [...others, verdict] : others), verdict ?? entry);
  }

  draw() {
    const { item, queue, entries, selected } = this;
    const others = entries.filter((entry) => entry !== selected && isStop(entry));
    for (const verdict of ["accepted", "rejected", null]) {
      const boxes = others.filter((entry) => entry.verdict === verdict).map(({ box }) => box);
      $(`${verdict ?? "open"}-boxes`).setAttribute("d", boxes.map(pathAround).join(" "));
    }
    const tiles = entries.map((entry) => this.#tile(entry));
    $("entries").replaceChildren(...(tiles.length ? tiles : ["Nothing."]));
    const stops = entries.filter((entry) => entry === selected || isStop(entry));
    $("place").textContent = `${stops.indexOf(selected) + 1} of ${stops.length}`;
    $("picture-place").textContent = `Picture ${queue.indexOf(item) + 1} of ${queue.length}`;
    this.#drawSelected(selected);
  }

  #tile(entry) {
    const crop = this.cropButton(entry.box, `Go to this ${entry.character}`, () => {
      this.go(this.item, entry);
      this.viewer.zoomTo(entry.box);
      scrollToTop();
    });
    crop.classList.add("once");
    const note = element("small", {}, outcomeOf(entry) ?? confidenceOf(entry));
    const className = `${entry.verdict ?? ""} ${entry === this.selected ? "here" : ""}`;
    return element("div", { className }, crop, element("b", {}, entry.character), note);
  }

  #drawSelected(entry) {
    const looks = run.characters.find(({ name }) => name === entry?.character)?.looks;
    const isSprite = Boolean(entry && asExported(entry).sprite);
    $("character").textContent = entry?.character ?? "Nobody";
    $("question").textContent = entry
      ? `Does the box hold ${looks}?`
      : "There is no sighting here. Add any that you see.";
    $("status").textContent = entry?.verdict
      ? `You ${outcomeOf(entry)} it.${isSprite ? " It will be saved as a sprite." : ""}`
      : "";
    const outline = { d: entry ? pathAround(entry.box) : "", class: entry?.verdict ?? "" };
    setAttributes($("selected-box"), outline);
    $("chosen").replaceChildren();
    if (entry) {
      const note = element("small", {}, confidenceOf(entry));
      $("chosen").append(this.cropButton(entry.box, "Zoom to this figure"), note);
    }
    this.viewer.idleTool = entry && this.moveTool();
    this.drawVerdict(entry?.verdict);
    $("sprite").setAttribute("aria-pressed", isSprite);
    for (const id of ["accepted", "rejected", "pick", "redraw", "sprite"]) $(id).disabled = !entry;
    $("clear").disabled = !entry?.verdict;
  }
}

const review = new LocateReview(store);
const additions = NAMES.map((name) => {
  const onclick = () => review.viewer.toggle(review.addTool(button, name));
  const button = element("button", { className: "once", onclick }, name);
  return button;
});
$("additions").append(...additions);
$("pick").onclick = () => review.viewer.toggle(review.moveTool());
$("redraw").onclick = () => review.viewer.toggle(review.redrawTool());
$("sprite").onclick = () => review.toggleSprite();
$("previous-picture").onclick = () => review.turn(-1);
$("next-picture").onclick = () => review.turn(1);
review.start(
  { order: localStorage.getItem(store.name) ?? "names" },
  {
    ...Object.fromEntries(additions.slice(0, 9).map((own, place) => [place + 1, press(own)])),
    a: press($("accepted")),
    r: press($("rejected")),
    b: press($("redraw")),
    s: press($("sprite")),
  },
  { ArrowUp: () => review.turn(-1), ArrowDown: () => review.turn(1) },
);
