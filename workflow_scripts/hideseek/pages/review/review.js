// Showing one mission at a time, and what keys and clicks do. Users' text is only ever set as text.

const VERDICT_KEYS = { r: "right", w: "wrong", u: "unsure" };
const $ = (id) => document.getElementById(id);
const percent = (chance) => `${Math.round(100 * chance)}%`;

let view; // The order, and the sample's N.
let queue; // The missions in that order.
let mission;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
}

// --- Moving about ---

function arrange(changes, wanted) {
  view = { ...view, ...changes };
  localStorage.setItem(STORAGE, JSON.stringify(view));
  queue =
    view.order === "sample"
      ? run.missions.filter(({ position }) => position % view.step === 0)
      : [...run.missions].sort((one, other) => one.confidence - other.confidence);
  if (wanted && !queue.includes(wanted)) return arrange({ order: "doubt" }, wanted);
  $(view.order).checked = true;
  $("step").value = view.step;
  const cell = (own) => element("button", { title: own.id, tabIndex: -1, onclick: () => go(own) });
  $("map").replaceChildren(...queue.map(cell));
  go(wanted ?? queue.find((own) => !shownVerdict(own)) ?? queue[0]);
}

function go(to) {
  mission = to;
  showMission();
  showProgress();
  history.replaceState(null, "", `#${encodeURIComponent(mission.id)}`);
  const next = queue[queue.indexOf(mission) + 1];
  for (const src of next ? [next.sceneFile, next.cropsFile] : []) element("img", { src });
}

function step(by) {
  go(queue[queue.indexOf(mission) + by] ?? mission);
}

function missionInAddress() {
  return run.missions.find(({ id }) => location.hash === `#${encodeURIComponent(id)}`);
}

// --- Judging and correcting ---

function answerOf(own) {
  const row = rowOf(own);
  return { agent: row.agent ?? own.agent, x: row.x ?? own.x, y: row.y ?? own.y };
}

function isCorrected(own) {
  const row = rowOf(own);
  return row.agent !== null || row.x !== null;
}

function isContradicted(own) {
  const { agent, x, y } = answerOf(own);
  return agent !== own.agent || Math.max(Math.abs(x - own.x), Math.abs(y - own.y)) > run.tolerance;
}

// The sample shows only its own verdicts, so that it never skips the doubtful missions.
function shownVerdict(own) {
  return view.order === "doubt" || isSampled(own) ? verdictOn(own) : null;
}

// Were the doubtful missions alone settled for the sample, they would bias it.
function mark(verdict) {
  const isSettled = ["right", "wrong"].includes(verdictOn(mission));
  if (view.order === "sample") edit(mission, { verdict, sample: view.step });
  else edit(mission, isSettled ? { verdict } : { verdict, sample: null });
}

function judge(verdict) {
  // A verdict is on the automatic answer. A corrected one that is now right must not raise d.
  mark(verdict === "right" && isContradicted(mission) ? "wrong" : verdict);
  step(1);
}

function correct(changes) {
  edit(mission, { ...answerOf(mission), ...changes });
  if (isContradicted(mission)) mark("wrong");
  go(mission);
}

function clear() {
  edit(mission, { verdict: null, agent: null, x: null, y: null, sample: null });
  go(mission);
}

// --- Drawing ---

function showMission() {
  const answer = answerOf(mission);
  const { width, height } = mission;
  $("title").textContent = mission.id;
  $("file").textContent = `${mission.file} · ${width}×${height}`;
  $("place").textContent = `${queue.indexOf(mission) + 1} of ${queue.length}`;
  $("agent").textContent = mission.agent;
  $("looks").textContent = run.agents.find(({ label }) => label === mission.agent).looks;
  $("point").textContent = `at ${mission.x}, ${mission.y}`;
  $("scene").style.setProperty("--shape", width / height);
  // A new element, so that the last scene is never seen under this one's point.
  const picture = { id: "picture", src: mission.sceneFile, alt: "The scene", draggable: false };
  $("picture").replaceWith(element("img", picture));
  $("marks").setAttribute("viewBox", `0 0 ${width} ${height}`);
  $("guides").setAttribute("d", guidesTo(answer));
  $("automatic").setAttribute("d", squareAround(mission));
  $("corrected").setAttribute("d", isCorrected(mission) ? squareAround(answer) : "");
  $("scene").classList.toggle("is-corrected", isCorrected(mission));
  outline(null);

  const [chosen, ...others] = mission.crops;
  $("chosen").replaceChildren(cropPicture(chosen), cropCaption(chosen));
  $("runners-up").replaceChildren(...(others.length ? others.map(runnerUp) : ["None."]));
  $("together").hidden = !mission.together;
  $("chances").replaceChildren(...run.agents.map(({ label }) => chanceRow(label, answer.agent)));
  for (const verdict of Object.values(VERDICT_KEYS)) {
    $(verdict).setAttribute("aria-pressed", shownVerdict(mission) === verdict);
  }
  $("status").textContent = statusOf(mission);
}

function squareAround({ x, y }) {
  const [half, arm] = [run.tolerance, run.tolerance / 6];
  const square = `M${x - half},${y - half} h${2 * half} v${2 * half} h${-2 * half} z`;
  return `${square} M${x - arm},${y} h${2 * arm} M${x},${y - arm} v${2 * arm}`;
}

// From the picture's edges, since the square alone is hard to spot in a large scene.
function guidesTo({ x, y }) {
  const [half, { width, height }] = [run.tolerance, mission];
  const across = `M${x - half},${y} h${-width} M${x + half},${y} h${width}`;
  return `${across} M${x},${y - half} v${-height} M${x},${y + half} v${height}`;
}

function outline(crop) {
  const [left, top, right, bottom] = crop?.box ?? [0, 0, 0, 0];
  setAttributes($("outline"), { x: left, y: top, width: right - left, height: bottom - top });
}

function cropPicture(crop) {
  const picture = element("img", { src: mission.cropsFile, alt: "" });
  const along = mission.crops.indexOf(crop) / Math.max(1, mission.crops.length - 1);
  picture.style.objectPosition = `${100 * along}% 0`;
  return picture;
}

function cropCaption({ agent, note }) {
  return element("span", {}, element("b", {}, agent), " ", element("small", {}, note));
}

function runnerUp(crop) {
  const actions = {
    onclick: () => correct({ agent: crop.agent, x: crop.x, y: crop.y }),
    onpointerenter: () => outline(crop),
    onpointerleave: () => outline(null),
  };
  return element("button", { className: "crop", ...actions }, cropPicture(crop), cropCaption(crop));
}

function chanceRow(agent, answered) {
  const button = element("button", { onclick: () => correct({ agent }) }, agent);
  button.setAttribute("aria-pressed", agent === answered);
  const cells = [mission.table, mission.picture, mission.together].filter(Boolean).map((chances) => {
    const cell = element("td", { className: "bar" }, percent(chances[agent]));
    cell.style.setProperty("--share", percent(chances[agent]));
    return cell;
  });
  return element("tr", {}, element("th", {}, button), ...cells);
}

function statusOf(own) {
  const [row, { agent, x, y }] = [rowOf(own), answerOf(own)];
  const notes = [];
  if (isCorrected(own)) notes.push(`Corrected to ${agent} at ${x}, ${y}.`);
  if (row.verdict && !verdictOn(own)) {
    notes.push(`Marked ${row.verdict} for an earlier answer. Judge this one.`);
  } else if (row.verdict && !shownVerdict(own)) {
    notes.push(`Marked ${row.verdict} outside the sample. Judge it again to count it.`);
  } else if (row.verdict) {
    notes.push(`The automatic answer is marked ${row.verdict}.`);
  }
  return notes.join(" ");
}

function showProgress() {
  const verdicts = queue.map(shownVerdict);
  queue.forEach((own, place) => {
    $("map").children[place].className = `${verdicts[place] ?? ""} ${own === mission ? "here" : ""}`;
  });
  $("judged").textContent = `${verdicts.filter(Boolean).length} of ${queue.length} judged`;
  const waiting = run.missions.filter((own) => !isExported(own)).length;
  $("waiting").textContent = waiting ? `${waiting} not exported` : "";

  const { value, low, high, count, unsettled } = estimateD();
  $("estimate").textContent = count
    ? `d by eye: ${value.toFixed(2)} (95% interval ${low.toFixed(2)} to ${high.toFixed(2)}), ` +
      `from the unbiased sample: ${count} settled, ${unsettled} unsettled.`
    : "Judge the unbiased sample to estimate d, the chance of finding the agent once it is named.";
}

// --- Keys and clicks ---

document.onkeydown = (event) => {
  const isTyping = event.target === $("step");
  if (isTyping && event.key === "Enter") $("step").blur();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const verdict = VERDICT_KEYS[event.key.toLowerCase()];
  if (event.key === "ArrowRight") step(1);
  else if (event.key === "ArrowLeft") step(-1);
  else if (event.key === "Backspace" || event.key === "Delete") clear();
  else if (verdict && !event.repeat) judge(verdict);
  else return;
  event.preventDefault();
};

$("scene").onclick = ({ clientX, clientY }) => {
  const { left, top, width, height } = $("scene").getBoundingClientRect();
  const along = (share, size) => Math.min(size - 1, Math.max(0, Math.round(share * size)));
  correct({
    x: along((clientX - left) / width, mission.width),
    y: along((clientY - top) / height, mission.height),
  });
};

$("step").onchange = () => {
  // A trial has only every so many missions to take from.
  const multiple = Math.max(1, Math.round($("step").value / run.every));
  arrange({ order: "sample", step: multiple * run.every });
};

$("export").onclick = () => {
  const file = new Blob([exportCsv()], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: "verdicts.csv" }).click();
  $("exported").hidden = false;
  showProgress();
};

for (const verdict of Object.values(VERDICT_KEYS)) $(verdict).onclick = () => judge(verdict);
for (const order of ["sample", "doubt"]) $(order).onchange = () => arrange({ order });
$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("clear").onclick = clear;
window.onhashchange = () => arrange({}, missionInAddress());

view = JSON.parse(localStorage.getItem(STORAGE)) ?? { order: "sample", step: run.step };
noteWhatTheFileHolds();
arrange({}, missionInAddress());
$("needs").remove();
