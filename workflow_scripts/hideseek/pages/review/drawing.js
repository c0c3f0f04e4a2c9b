// Draws a mission, the progress and the estimate. What a click does is left to review.js.

function drawMission(mission, order, { look, correct }) {
  const answer = answerOf(mission);
  $("title").textContent = mission.id;
  $("file").textContent = `${mission.file} · ${mission.width}×${mission.height}`;
  $("agent").textContent = mission.agent;
  $("looks").textContent = run.agents.find(({ label }) => label === mission.agent).looks;
  $("point").textContent = `at ${mission.x}, ${mission.y}`;
  $("guides").setAttribute("d", guidesTo(answer, mission));
  $("automatic").setAttribute("d", squareAround(mission));
  $("corrected").setAttribute("d", isCorrected(mission) ? squareAround(answer) : "");
  $("marks").classList.toggle("is-corrected", isCorrected(mission));
  outline(null);

  const [chosen, ...others] = mission.crops;
  const runnerUp = (crop) => {
    const take = () => correct({ agent: crop.agent, x: crop.x, y: crop.y });
    const parts = [cropButton(crop, mission, look), element("b", {}, crop.agent), noteOn(crop)];
    return element("div", {}, ...parts, element("button", { onclick: take }, "Use this"));
  };
  $("chosen").replaceChildren(cropButton(chosen, mission, look), noteOn(chosen));
  $("runners-up").replaceChildren(...(others.length ? others.map(runnerUp) : ["None."]));
  $("together").hidden = !mission.together;
  const row = ({ label }) => probabilityRow(label, mission, () => correct({ agent: label }));
  $("chances").replaceChildren(...run.agents.map(row));
  for (const button of $("verdicts").children) {
    button.setAttribute("aria-pressed", verdictIn(order, mission) === button.id);
  }
  $("status").textContent = statusOf(mission, order);
}

function squareAround({ x, y }) {
  const [half, arm] = [run.tolerance, run.tolerance / 12];
  const square = `M${x - half},${y - half} h${2 * half} v${2 * half} h${-2 * half} z`;
  return `${square} M${x - arm},${y} h${2 * arm} M${x},${y - arm} v${2 * arm}`;
}

// Leads in from the picture's edges, since the square alone is hard to spot in a large scene.
function guidesTo({ x, y }, { width, height }) {
  const half = run.tolerance;
  const across = `M0,${y} H${Math.max(0, x - half)} M${width},${y} H${Math.min(width, x + half)}`;
  return `${across} M${x},0 V${Math.max(0, y - half)} M${x},${height} V${Math.min(height, y + half)}`;
}

function outline(box) {
  const [left, top, right, bottom] = box ?? [];
  $("outline").setAttribute("d", box ? `M${left},${top} H${right} V${bottom} H${left} z` : "");
}

function cropButton(crop, { crops, cropsFile }, look) {
  const picture = element("img", { src: cropsFile, alt: `Zoom to this ${crop.agent}` });
  picture.style.objectPosition = `${(100 * crops.indexOf(crop)) / (crops.length - 1 || 1)}% 0`;
  const actions = {
    onclick: () => look(crop.box),
    onpointerenter: () => outline(crop.box),
    onpointerleave: () => outline(null),
  };
  return element("button", { className: "crop", title: picture.alt, ...actions }, picture);
}

function noteOn(crop) {
  return element("small", {}, crop.note);
}

function probabilityRow(agent, mission, onclick) {
  const button = element("button", { onclick }, agent);
  button.setAttribute("aria-pressed", agent === answerOf(mission).agent);
  const cells = [mission.table, mission.picture, mission.together].filter(Boolean).map((column) => {
    const cell = element("td", { className: "bar" }, percent(column[agent]));
    cell.style.setProperty("--share", percent(column[agent]));
    return cell;
  });
  return element("tr", {}, element("th", {}, button), ...cells);
}

function statusOf(mission, order) {
  const [{ verdict }, { agent, x, y }] = [store.row(mission), answerOf(mission)];
  const notes = isCorrected(mission) ? [`Corrected to ${agent} at ${x}, ${y}.`] : [];
  if (verdict && !verdictOn(mission)) {
    notes.push(`Marked ${verdict} for an earlier answer. Judge this one.`);
  } else if (verdict && !verdictIn(order, mission)) {
    notes.push(`Marked ${verdict} outside the sample. Judge it again to count it.`);
  } else if (verdict) {
    notes.push(`The automatic answer is marked ${verdict}.`);
  }
  return notes.join(" ");
}

function drawProgress(mission, order, queue) {
  const verdicts = queue.map((own) => verdictIn(order, own));
  [...$("map").children].forEach((cell, place) => {
    cell.className = `${verdicts[place] ?? ""} ${queue[place] === mission ? "here" : ""}`;
  });
  $("place").textContent = `${queue.indexOf(mission) + 1} of ${queue.length}`;
  $("judged").textContent = `${verdicts.filter(Boolean).length} of ${queue.length} judged`;
  const waiting = store.notExported().length;
  $("waiting").textContent = waiting ? `${waiting} not exported` : "";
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
