// What a row of verdicts.csv means for its mission, and the estimate that the rows give.

const store = new RowStore({
  name: JSON.stringify(["hideseek", location.pathname, run.agents.map(({ label }) => label)]),
  items: run.missions,
  columns: run.columns,
  saved: run.saved,
  given: ["verdict", "agent", "x", "y", "sample"],
  context: ["judged_agent", "judged_x", "judged_y"],
  blank: (mission) => ({ id: mission.id, picture: mission.mark, ...judged(mission) }),
});

function judged(mission) {
  return { judged_agent: mission.agent, judged_x: mission.x, judged_y: mission.y };
}

function edit(mission, cells) {
  store.write(mission, { verdict: verdictOn(mission), ...judged(mission), ...cells });
}

// A verdict lapses when a rerun changes the answer that it judged.
function verdictOn(mission, row = store.row(mission)) {
  const isCurrent = Object.entries(judged(mission)).every(([column, now]) => row[column] === now);
  return isCurrent ? row.verdict : null;
}

function isSampled(mission, row = store.row(mission)) {
  return row.sample !== null && mission.position % row.sample === 0;
}

// The sample shows only its own verdicts, so that it never skips the doubtful missions.
function verdictIn(order, mission) {
  return order === "doubt" || isSampled(mission) ? verdictOn(mission) : null;
}

function answerOf(mission) {
  const row = store.row(mission);
  return { agent: row.agent ?? mission.agent, x: row.x ?? mission.x, y: row.y ?? mission.y };
}

function isCorrected(mission) {
  const row = store.row(mission);
  return row.agent !== null || row.x !== null;
}

function isContradicted(mission) {
  const { agent, x, y } = answerOf(mission);
  const distance = Math.max(Math.abs(x - mission.x), Math.abs(y - mission.y));
  return agent !== mission.agent || distance > run.tolerance;
}

// Estimates how often the agent is found, as estimate.py does. `narrow` is the interval that
// the settled missions would give alone.
function estimateByEye() {
  const sampled = run.missions.filter((mission) => isSampled(mission));
  const reached = [...new Map(sampled.map((own) => [store.row(own).sample, own.position]))];
  const due = run.missions.filter(({ position }) =>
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

function whyUnsettled(mission) {
  if (verdictIn("sample", mission)) return "marked unsure";
  return isSampled(mission) && store.row(mission).verdict ? "changed by a rerun" : "skipped";
}

function wilson(right, count, side) {
  const z = 1.959964;
  const reach = z * Math.sqrt((right * (count - right)) / count + (z * z) / 4);
  return Math.max(0, (right + (z * z) / 2 + side * reach) / (count + z * z));
}
