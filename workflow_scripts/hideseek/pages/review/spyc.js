// The Spy-C page. It shows and asks about the corrected answer if there is one. A row's `verdict`
// is about the automatic answer, and feeds the estimate. Its `corrected_verdict` is about a
// correction that contradicts that answer.

const ANSWER = ["agent", "x", "y"];
const GIVEN = ["verdict", ...ANSWER, "sample"];
const JUDGED = ["judged_agent", "judged_x", "judged_y"];
const NO_CORRECTION = { agent: null, x: null, y: null };
// `earlier` is the verdict from before a correction. It is kept in the browser alone.
const NO_VERDICT = { verdict: null, sample: null, corrected_verdict: null, earlier: null };

const store = new RowStore({
  name: JSON.stringify(["hideseek", location.pathname, run.agents.map(({ label }) => label)]),
  savedRows: run.saved?.rows ?? null,
  blank: (mission) => {
    const names = { id: mission.id, picture: mission.mark };
    return { ...names, ...NO_VERDICT, ...NO_CORRECTION, ...judged(mission) };
  },
  editable: [...GIVEN, ...JUDGED, "corrected_verdict", "earlier"],
  version: (row) => {
    if (GIVEN.every((name) => row[name] === null)) return "";
    const names = [...GIVEN, ...JUDGED, ...(row.corrected_verdict ? ["corrected_verdict"] : [])];
    return JSON.stringify(names.map((name) => row[name]));
  },
});

// --- What a row means ---

function judged(mission) {
  return { judged_agent: mission.agent, judged_x: mission.x, judged_y: mission.y };
}

// A verdict lapses when a rerun changes the answer that it judged.
function verdictOn(mission, row = store.row(mission)) {
  const isCurrent = Object.entries(judged(mission)).every(([column, now]) => row[column] === now);
  return isCurrent ? row.verdict : null;
}

function isSampled(mission, row = store.row(mission)) {
  return row.sample !== null && mission.position % row.sample === 0;
}

// The sample counts only its own verdicts, so that it never skips the doubtful missions.
function verdictIn(order, mission, row = store.row(mission)) {
  return order === "doubt" || isSampled(mission, row) ? verdictOn(mission, row) : null;
}

function answerOf(mission, row = store.row(mission)) {
  return { agent: row.agent ?? mission.agent, x: row.x ?? mission.x, y: row.y ?? mission.y };
}

function isSameAnswer(one, other) {
  return ANSWER.every((name) => one[name] === other[name]);
}

function contradicts({ agent, x, y }, mission) {
  const shift = Math.max(Math.abs(x - mission.x), Math.abs(y - mission.y));
  return agent !== mission.agent || shift > run.tolerance;
}

function squareAround({ x, y }) {
  return [x - run.tolerance, y - run.tolerance, x + run.tolerance, y + run.tolerance];
}

// --- The estimate ---

// Estimates how often the agent is found, as `estimate_d` does in Python. `narrow` is the interval
// that the settled missions would give alone.
function estimateByEye() {
  const sampled = run.items.filter((mission) => isSampled(mission));
  const reached = [...new Map(sampled.map((own) => [store.row(own).sample, own.position]))];
  const due = run.items.filter(({ position }) =>
    reached.some(([step, last]) => position <= last && position % step === 0),
  );
  const verdicts = due.map((mission) => verdictIn("sample", mission));
  const count = (verdict) => verdicts.filter((own) => own === verdict).length;
  const [right, settled] = [count("right"), count("right") + count("wrong")];
  const unsettled = due.filter((_, place) => !["right", "wrong"].includes(verdicts[place]));
  return {
    value: right / settled,
    interval: [wilson(right, due.length, -1), wilson(right + unsettled.length, due.length, 1)],
    narrow: [wilson(right, settled, -1), wilson(right, settled, 1)],
    settled,
    unsettled,
  };
}

function wilson(right, count, side) {
  const z = 1.959964;
  const reach = z * Math.sqrt((right * (count - right)) / count + (z * z) / 4);
  return Math.max(0, (right + (z * z) / 2 + side * reach) / (count + z * z));
}

function whyUnsettled(mission) {
  if (verdictIn("sample", mission)) return "marked unsure";
  return isSampled(mission) && store.row(mission).verdict ? "changed by a rerun" : "skipped";
}

function drawEstimate({ value, interval, narrow, settled, unsettled }) {
  const range = (ends) => ends.map(percent).join(" to ");
  $("estimate").textContent = settled
    ? `By eye, the agent is found in ${percent(value)} of missions (95% interval ` +
      `${range(interval)}), going by ${settled} of the unbiased sample.`
    : "Judge the unbiased sample to estimate how often the agent is found.";

  const reasons = unsettled.map(whyUnsettled);
  const counted = (reason) => `${reasons.filter((own) => own === reason).length} ${reason}`;
  $("widened").hidden = !settled || !unsettled.length;
  $("why").textContent =
    `The interval is wider than ${range(narrow)} because some missions are still open: ` +
    `${[...new Set(reasons)].map(counted).join(", ")}. Hard ones are likelier to stay open, so ` +
    "its low end counts them all as wrong, and its high end as right.";
}

// --- The page ---

class SpycReview extends Review {
  useView(view) {
    localStorage.setItem(store.name, JSON.stringify(view));
    $("step").value = view.step;
    return view.order === "sample"
      ? run.items.filter(({ position }) => position % view.step === 0)
      : [...run.items].sort((one, other) => one.confidence - other.confidence);
  }

  entriesOf(mission) {
    const row = store.row(mission);
    const [answer, verdict] = [answerOf(mission, row), verdictIn(this.view.order, mission, row)];
    return [{ answer, verdict, box: squareAround(answer) }];
  }

  findEntry() {
    return this.entries[0];
  }

  colourOf([{ verdict }]) {
    return verdict;
  }

  exportedRows() {
    return run.items.map((mission) => store.row(mission));
  }

  goToUnsettled() {
    const { unsettled } = estimateByEye();
    const next = unsettled.find(({ position }) => position > this.item.position) ?? unsettled[0];
    // It may be left over from a sample with another N.
    const steps = [this.view.step, ...run.items.map((own) => store.row(own).sample)];
    const step = steps.find((own) => own && next.position % own === 0);
    this.arrange({ order: "sample", step }, next);
  }

  record(verdict) {
    if (!this.#isContradicted) return this.write(this.#marked(verdict));
    const automatic = verdict === "unsure" ? "unsure" : "wrong";
    this.write({ ...this.#marked(automatic), corrected_verdict: verdict });
  }

  clear() {
    this.write({ ...NO_VERDICT, ...NO_CORRECTION });
  }

  // A correction that contradicts the automatic answer marks it wrong, until it is changed back.
  correct(changes) {
    const [mission, row] = [this.item, store.row(this.item)];
    const answer = { ...this.selected.answer, ...changes };
    const cells = isSameAnswer(answer, mission) ? NO_CORRECTION : answer;
    if (isSameAnswer(answer, this.selected.answer)) {
      this.redraw();
    } else if (contradicts(answer, mission)) {
      const current = pick(row, ["verdict", "sample", ...JUDGED]);
      const earlier = this.#isContradicted ? row.earlier : current;
      this.write({ ...cells, ...this.#marked("wrong"), earlier });
    } else {
      this.write(this.#isContradicted ? { ...cells, ...NO_VERDICT, ...row.earlier } : cells);
    }
    scrollToTop();
  }

  get #isContradicted() {
    return contradicts(this.selected.answer, this.item);
  }

  // Returns the cells for a verdict on the automatic answer. In the order of doubt it settles no
  // open mission of the sample, since settling only the doubtful ones would bias the estimate.
  #marked(verdict) {
    const isSettled = ["right", "wrong"].includes(verdictOn(this.item));
    const kept = isSettled ? store.row(this.item).sample : null;
    const sample = this.view.order === "sample" ? this.view.step : kept;
    return { verdict, sample, corrected_verdict: null, ...judged(this.item) };
  }

  draw() {
    const [mission, { answer, verdict }] = [this.item, this.selected];
    const isCorrected = !isSameAnswer(answer, mission);
    $("file").textContent = `${mission.file} · ${mission.width}×${mission.height}`;
    $("agent").textContent = answer.agent;
    $("looks").textContent = run.agents.find(({ label }) => label === answer.agent).looks;
    $("point").textContent = `at ${answer.x}, ${answer.y}`;
    $("place").textContent = `${this.queue.indexOf(mission) + 1} of ${this.queue.length}`;
    $("status").textContent = this.#status(isCorrected);
    $("automatic").setAttribute("d", crossedSquare(mission));
    $("corrected").setAttribute("d", isCorrected ? crossedSquare(answer) : "");
    $("marks").classList.toggle("is-corrected", isCorrected);
    $("together").hidden = !mission.together;
    $("probabilities").replaceChildren(...run.agents.map(({ label }) => this.#agentRow(label)));
    const isOnCorrection = verdict && this.#isContradicted;
    this.drawVerdict(isOnCorrection ? store.row(mission).corrected_verdict : verdict);
    this.#drawCrops(isCorrected);
    drawEstimate(estimateByEye());
  }

  #drawCrops(isCorrected) {
    const [mission, { answer }] = [this.item, this.selected];
    const [first, ...others] = mission.crops;
    const automatic = { ...first, ...pick(mission, ANSWER) };
    const known = [automatic, ...others].find(({ x, y }) => x === answer.x && y === answer.y);
    const box = known?.box ?? shifted(first.box, centreOf(first.box), answer);
    const note = element("small", {}, isCorrected ? "Your correction" : first.note);
    $("chosen").replaceChildren(this.cropButton(box, `Zoom to this ${answer.agent}`), note);

    const tile = (crop) => {
      const onclick = () => this.correct(pick(crop, ANSWER));
      const take = element("button", { className: "once", onclick }, "Use this");
      take.setAttribute("aria-pressed", isSameAnswer(crop, answer));
      const texts = [element("b", {}, crop.agent), element("small", {}, crop.note)];
      const picture = this.cropButton(crop.box, `Zoom to this ${crop.agent}`);
      return element("div", {}, picture, ...texts, take);
    };
    if (isCorrected) others.push({ ...automatic, note: "The automatic answer" });
    $("runners-up").replaceChildren(...(others.length ? others.map(tile) : ["None."]));
  }

  #agentRow(agent) {
    const onclick = () => this.correct({ agent });
    const button = element("button", { className: "once", onclick }, agent);
    button.setAttribute("aria-pressed", agent === this.selected.answer.agent);
    const { table, picture, together } = this.item;
    const cells = [table, picture, together].filter(Boolean).map((column) => {
      const cell = element("td", { className: "bar" }, percent(column[agent]));
      cell.style.setProperty("--share", percent(column[agent]));
      return cell;
    });
    return element("tr", {}, element("th", {}, button), ...cells);
  }

  #status(isCorrected) {
    const [row, { agent, x, y }] = [store.row(this.item), this.selected.answer];
    const notes = isCorrected ? [`Corrected to ${agent} at ${x}, ${y}.`] : [];
    if (row.verdict && !verdictOn(this.item)) {
      notes.push(`Marked ${row.verdict} for an earlier answer. Judge this one.`);
    } else if (row.verdict && !this.selected.verdict) {
      notes.push(`Marked ${row.verdict} outside the sample. Judge it again to count it.`);
    } else if (row.verdict && this.#isContradicted) {
      if (row.corrected_verdict) notes.push(`You marked that ${row.corrected_verdict}.`);
      notes.push(`The automatic answer, in the dashed square, counts as ${row.verdict}.`);
    } else if (row.verdict) {
      notes.push(`You marked it ${row.verdict}.`);
    }
    return notes.join(" ");
  }
}

function crossedSquare({ x, y }) {
  const arm = run.tolerance / 12;
  const cross = `M${x - arm},${y} h${2 * arm} M${x},${y - arm} v${2 * arm}`;
  return `${pathAround(squareAround({ x, y }))} ${cross}`;
}

const review = new SpycReview(store);
$("pick").onclick = () => {
  const { viewer, selected } = review;
  viewer.toggle(viewer.moveTool($("pick"), selected.box, (point) => review.correct(point)));
};
$("settle").onclick = () => review.goToUnsettled();
$("step").onchange = () => {
  // A trial has only every so many missions to take from.
  const multiple = Math.max(1, Math.round($("step").value / run.every));
  review.arrange({ order: "sample", step: multiple * run.every });
};
review.start(JSON.parse(localStorage.getItem(store.name)) ?? { order: "sample", step: run.step }, {
  r: press($("right")),
  w: press($("wrong")),
  u: press($("unsure")),
});
