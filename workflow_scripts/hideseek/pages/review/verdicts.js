// The verdicts, as rows of verdicts.csv. The page starts from the file that the workflow read,
// and the browser keeps each change since then.

// All local pages share one storage, so a key names the page, the labels and the very picture.
const STORAGE = JSON.stringify(["hideseek", location.pathname, run.agents.map((a) => a.label)]);
const savedRows = new Map(Object.entries(run.saved?.rows ?? {}));

function storageKey(mission) {
  return `${STORAGE} ${mission.key} ${mission.mark}`;
}

function blankRow(mission) {
  const empty = Object.fromEntries(run.columns.map((column) => [column, null]));
  return { ...empty, id: mission.id, picture: mission.mark, ...judged(mission) };
}

function judged(mission) {
  return { judged_agent: mission.agent, judged_x: mission.x, judged_y: mission.y };
}

function savedRow(mission) {
  return savedRows.get(mission.key) ?? blankRow(mission);
}

// What the page can change in a row. All untouched rows are alike, whatever their answer.
function content(row) {
  const given = [row.verdict, row.agent, row.x, row.y, row.sample];
  if (given.every((cell) => cell === null)) return "";
  return JSON.stringify([...given, row.judged_agent, row.judged_x, row.judged_y]);
}

// `known` lists the row's versions in the file and in exports since. A file that holds another
// version was edited elsewhere, and wins. One that lacks the row does not: another page's export
// may have taken its place.
function change(mission) {
  const kept = JSON.parse(localStorage.getItem(storageKey(mission)));
  const inFile = content(savedRow(mission));
  if (kept && (!run.saved || kept.known.includes(inFile))) return kept;
  return { cells: kept && !inFile ? kept.cells : {}, known: [inFile] };
}

function keep(mission, cells, known) {
  localStorage.setItem(storageKey(mission), JSON.stringify({ cells, known }));
}

function rowOf(mission) {
  return { ...savedRow(mission), ...change(mission).cells };
}

function edit(mission, cells) {
  const row = rowOf(mission);
  const { agent, x, y, sample } = row;
  const before = { verdict: verdictOn(mission, row), agent, x, y, sample, ...judged(mission) };
  keep(mission, { ...before, ...cells }, change(mission).known);
}

// Once the file has caught up with a change, going back to an older version is an edit too.
function noteWhatTheFileHolds() {
  for (const mission of run.missions) {
    const inFile = content(savedRow(mission));
    const { cells, known } = change(mission);
    if (run.saved && known.length > 1) keep(mission, cells, known.slice(known.lastIndexOf(inFile)));
  }
}

// A verdict lapses when a rerun changes the answer that it judged.
function verdictOn(mission, row = rowOf(mission)) {
  const isCurrent = Object.entries(judged(mission)).every(([column, now]) => row[column] === now);
  return isCurrent ? row.verdict : null;
}

function isExported(mission) {
  return content(rowOf(mission)) === change(mission).known.at(-1);
}

function exportCsv() {
  const rows = [...run.missions.map(rowOf), ...(run.saved?.others ?? [])];
  for (const mission of run.missions.filter((mission) => !isExported(mission))) {
    const { cells, known } = change(mission);
    keep(mission, cells, [...known, content(rowOf(mission))]);
  }
  const quoted = (text) => (/[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const lines = [run.columns, ...rows.map((row) => run.columns.map((column) => row[column]))];
  const line = (cells) => cells.map((cell) => quoted(String(cell ?? ""))).join(",") + "\n";
  return "\ufeff" + lines.map(line).join(""); // The mark tells spreadsheets that this is UTF-8.
}

function isSampled(mission, row = rowOf(mission)) {
  return row.sample !== null && mission.position % row.sample === 0;
}

// As estimate.py does it.
function estimateD() {
  const sampled = run.missions.filter((mission) => isSampled(mission));
  const reached = [...new Map(sampled.map((m) => [rowOf(m).sample, m.position]))];
  const due = run.missions.filter(({ position }) =>
    reached.some(([step, last]) => position <= last && position % step === 0),
  );
  const count = (verdict) => sampled.filter((mission) => verdictOn(mission) === verdict).length;
  const [right, wrong] = [count("right"), count("wrong")];
  const unsettled = due.length - right - wrong;
  const [low, high] = [wilson(right, due.length, -1), wilson(right + unsettled, due.length, 1)];
  return { value: right / (right + wrong), low, high, count: right + wrong, unsettled };
}

function wilson(right, count, side) {
  const z = 1.959964;
  const reach = z * Math.sqrt((right * (count - right)) / count + (z * z) / 4);
  return Math.max(0, (right + (z * z) / 2 + side * reach) / (count + z * z));
}
