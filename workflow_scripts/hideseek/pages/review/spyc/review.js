// Moves through the missions, and turns keys and clicks into verdicts and corrections.

const undoHistory = new UndoHistory(restore, $("undo"), $("redo"));
let view = JSON.parse(localStorage.getItem(store.name)) ?? { order: "sample", step: run.step };
let queue; // The missions in the view's order.
let mission;

// --- Moving about ---

function arrange(changes, wanted) {
  view = { ...view, ...changes };
  localStorage.setItem(store.name, JSON.stringify(view));
  queue =
    view.order === "sample"
      ? run.missions.filter(({ position }) => position % view.step === 0)
      : [...run.missions].sort((one, other) => one.confidence - other.confidence);
  if (wanted && !queue.includes(wanted)) return arrange({ order: "doubt" }, wanted);
  $(view.order).checked = true;
  $("step").value = view.step;
  const cell = (own) => element("button", { title: own.id, tabIndex: -1, onclick: () => go(own) });
  $("map").replaceChildren(...queue.map(cell));
  go(wanted ?? queue.find((own) => !verdictIn(view.order, own)) ?? queue[0]);
}

function go(to) {
  if (to !== mission) showPicture(to);
  mission = to;
  drawMission(mission, view.order, correct);
  drawProgress(mission, view.order, queue);
  drawEstimate(estimateByEye());
  putInAddress(mission);
  const next = queue[queue.indexOf(mission) + 1];
  for (const src of next ? [next.preview, next.cropsFile] : []) element("img", { src });
}

function step(by) {
  go(queue[queue.indexOf(mission) + by] ?? mission);
}

function goToUnsettled() {
  const { unsettled } = estimateByEye();
  const next = unsettled.find(({ position }) => position > mission.position) ?? unsettled[0];
  // It may be left over from a sample with another N.
  const steps = [view.step, ...run.missions.map((own) => store.row(own).sample)];
  arrange({ order: "sample", step: steps.find((own) => own && next.position % own === 0) }, next);
}

// --- Judging and correcting ---

function undoably(change) {
  const state = () => ({ mission, view, cells: store.cells(mission) });
  const before = state();
  change();
  const after = state();
  if (store.version(before.cells) !== store.version(after.cells)) undoHistory.record(before, after);
}

function restore(state) {
  store.write(state.mission, state.cells);
  arrange(state.view, state.mission);
}

// Were the doubtful missions alone settled for the sample, they would bias it.
function mark(verdict) {
  const isSettled = ["right", "wrong"].includes(verdictOn(mission));
  if (view.order === "sample") edit(mission, { verdict, sample: view.step });
  else edit(mission, isSettled ? { verdict } : { verdict, sample: null });
}

function judge(verdict) {
  // A verdict is on the automatic answer, so a correction that is right must not count for it.
  undoably(() => mark(verdict === "right" && isContradicted(mission) ? "wrong" : verdict));
  step(1);
}

function correct(changes) {
  undoably(() => {
    edit(mission, { ...answerOf(mission), ...changes });
    if (isContradicted(mission)) mark("wrong");
  });
  go(mission);
}

function clear() {
  undoably(() => edit(mission, { verdict: null, agent: null, x: null, y: null, sample: null }));
  go(mission);
}

// --- Keys and clicks ---

const movePoint = () => viewer.pick($("pick"), "Click or tap the figure's centre.", correct);

listenForKeys(
  { ArrowLeft: () => step(-1), ArrowRight: () => step(1) },
  {
    ...undoHistory.shortcuts,
    r: () => judge("right"),
    w: () => judge("wrong"),
    u: () => judge("unsure"),
    m: movePoint,
    z: () => viewer.zoomTo(mission.crops[0].box),
    Backspace: clear,
    Delete: clear,
  },
);
listenForVerdicts(judge);
listenForExport(store, run.columns, () => [
  ...run.missions.map((own) => store.row(own)),
  ...(run.saved?.others ?? []),
]);

$("step").onchange = () => {
  // A trial has only every so many missions to take from.
  const multiple = Math.max(1, Math.round($("step").value / run.every));
  arrange({ order: "sample", step: multiple * run.every });
};
for (const order of ["sample", "doubt"]) $(order).onchange = () => arrange({ order });
$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("pick").onclick = movePoint;
$("clear").onclick = clear;
$("settle").onclick = goToUnsettled;
window.onhashchange = () => arrange({}, itemInAddress(run.missions));

arrange({}, itemInAddress(run.missions));
