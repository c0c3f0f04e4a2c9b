// Draws a picture's entries and the progress. What a click does is left to review.js.

const CROP_SIDE = 320;
const CROP_SCALE = 2; // A crop is so many times its box's longer side.
let original; // The picture at its own size. Crops are cut here, since their boxes can change.

function drawEntries(picture, entries, selected, select) {
  if (original?.getAttribute("src") !== picture.detail) {
    original = element("img", { src: picture.detail });
  }
  const others = entries.filter((entry) => entry !== selected && needsALook(entry));
  for (const verdict of ["accepted", "rejected", null]) {
    const boxes = others.filter((entry) => entry.verdict === verdict).map(({ box }) => box);
    $(`${verdict ?? "open"}-boxes`).setAttribute("d", boxes.map(pathAround).join(" "));
  }
  const thumbnail = (entry) => {
    const title = `Go to this ${entry.character}`;
    const crop = cropButton(cropOf(entry.box), entry.box, title, () => select(entry));
    const note = element("small", {}, outcomeOf(entry) ?? opinionOf(entry));
    const className = `${entry.verdict ?? ""} ${entry === selected ? "here" : ""}`;
    return element("div", { className }, crop, element("b", {}, entry.character), note);
  };
  $("entries").replaceChildren(...(entries.length ? entries.map(thumbnail) : ["Nothing."]));
  const steps = entries.filter((entry) => entry === selected || needsALook(entry));
  $("place").textContent = `${steps.indexOf(selected) + 1} of ${steps.length}`;
  drawSelected(picture, selected);
}

function drawSelected(picture, entry) {
  $("title").textContent = picture.file;
  $("character").textContent = entry?.character ?? "Nobody";
  const looks = run.characters.find(({ name }) => name === entry?.character)?.looks;
  $("question").textContent = entry
    ? `Does the box hold ${looks}?`
    : "There is no sighting here. Add any that you see.";
  $("status").textContent = entry?.verdict ? statusOf(entry) : "";
  $("selected-box").setAttribute("d", entry ? pathAround(entry.box) : "");
  $("selected-box").setAttribute("class", entry?.verdict ?? "");
  drawGuides(entry?.box, picture);
  drawOutline(null);

  $("chosen").replaceChildren();
  if (entry) {
    const zoom = () => viewer.zoomTo(entry.box);
    const crop = cropButton(cropOf(entry.box), entry.box, "Zoom to this figure", zoom);
    $("chosen").append(crop, element("small", {}, opinionOf(entry)));
  }
  for (const button of $("verdicts").children) {
    button.setAttribute("aria-pressed", entry?.verdict === button.id);
  }
  $("sprite").setAttribute("aria-pressed", Boolean(entry?.sprite));
  for (const id of ["accepted", "rejected", "pick", "redraw", "sprite"]) $(id).disabled = !entry;
  $("clear").disabled = !entry?.verdict;
}

// Returns the figure with room around it. A thin line shows which of a crowd is meant.
function cropOf([left, top, right, bottom]) {
  const canvas = element("canvas", { width: CROP_SIDE, height: CROP_SIDE });
  const side = Math.max(right - left, bottom - top) * CROP_SCALE;
  const [image, pen] = [original, canvas.getContext("2d")];
  const draw = () => {
    pen.scale(CROP_SIDE / side, CROP_SIDE / side);
    pen.translate((side - left - right) / 2, (side - top - bottom) / 2);
    pen.drawImage(image, 0, 0);
    Object.assign(pen, { strokeStyle: "#ffe600", lineWidth: side / 120 });
    pen.strokeRect(left, top, right - left, bottom - top);
  };
  if (image.naturalWidth && image.complete) draw();
  else image.addEventListener("load", draw);
  return canvas;
}

// Worded so that nobody takes it for a verdict.
function opinionOf({ sighting }) {
  if (!sighting) return "The model did not find this one";
  const likely = sighting.confidence >= run.present ? "likely" : "unlikely";
  return `The model thinks it ${likely} (${sighting.confidence.toFixed(2)})`;
}

function statusOf(entry) {
  return `You ${outcomeOf(entry)} it.${entry.sprite ? " It will be saved as a sprite." : ""}`;
}

// Shows where the first corner of a new box lies, as the two edges that would meet there.
function drawCorner(corner, { width, height }) {
  $("corner").setAttribute("d", corner ? `M0,${corner.y} H${width} M${corner.x},0 V${height}` : "");
}

function drawProgress(picture, queue) {
  const isDone = queue.map((own) => !entriesOf(own).some(isOpen));
  [...$("map").children].forEach((cell, place) => {
    cell.className = `${isDone[place] ? "accepted" : ""} ${queue[place] === picture ? "here" : ""}`;
  });
  $("picture-place").textContent = `Picture ${queue.indexOf(picture) + 1} of ${queue.length}`;
  $("judged").textContent = `Pictures left to judge: ${isDone.filter((done) => !done).length}`;
  drawWaiting(store);
}
