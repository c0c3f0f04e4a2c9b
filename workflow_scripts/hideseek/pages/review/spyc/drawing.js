// Draws a mission, the progress and the estimate. What a click does is left to review.js.

function drawMission(mission, order, correct) {
  const answer = answerOf(mission);
  $("title").textContent = mission.id;
  $("file").textContent = `${mission.file} · ${mission.width}×${mission.height}`;
  $("agent").textContent = mission.agent;
  $("looks").textContent = run.agents.find(({ label }) => label === mission.agent).looks;
  $("point").textContent = `at ${mission.x}, ${mission.y}`;
  drawGuides(toleratedBox(answer), mission);
  $("automatic").setAttribute("d", squareAround(mission));
  $("corrected").setAttribute("d", isCorrected(mission) ? squareAround(answer) : "");
  $("marks").classList.toggle("is-corrected", isCorrected(mission));
  drawOutline(null);

  const [chosen, ...others] = mission.crops;
  const runnerUp = (crop) => {
    const take = () => correct({ agent: crop.agent, x: crop.x, y: crop.y });
    const parts = [zoomButton(crop, mission), element("b", {}, crop.agent), noteOn(crop)];
    return element("div", {}, ...parts, element("button", { onclick: take }, "Use this"));
  };
  $("chosen").replaceChildren(zoomButton(chosen, mission), noteOn(chosen));
  $("runners-up").replaceChildren(...(others.length ? others.map(runnerUp) : ["None."]));
  $("together").hidden = !mission.together;
  const row = ({ label }) => probabilityRow(label, mission, () => correct({ agent: label }));
  $("probabilities").replaceChildren(...run.agents.map(row));
  for (const button of $("verdicts").children) {
    button.setAttribute("aria-pressed", verdictIn(order, mission) === button.id);
  }
  $("status").textContent = statusOf(mission, order);
}

function toleratedBox({ x, y }) {
  return [x - run.tolerance, y - run.tolerance, x + run.tolerance, y + run.tolerance];
}

function squareAround({ x, y }) {
  const arm = run.tolerance / 12;
  const cross = `M${x - arm},${y} h${2 * arm} M${x},${y - arm} v${2 * arm}`;
  return `${pathAround(toleratedBox({ x, y }))} ${cross}`;
}

function zoomButton(crop, { crops, cropsFile }) {
  const picture = element("img", { src: cropsFile, alt: `Zoom to this ${crop.agent}` });
  picture.style.objectPosition = `${(100 * crops.indexOf(crop)) / (crops.length - 1 || 1)}% 0`;
  return cropButton(picture, crop.box, picture.alt, () => viewer.zoomTo(crop.box));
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
  drawWaiting(store);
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
