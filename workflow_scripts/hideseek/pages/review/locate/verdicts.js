// What the verdicts on a picture mean for its sightings. A verdict is as in verdicts.py.

const EDGES = ["left", "top", "right", "bottom"];
const NAMES = run.characters.map(({ name }) => name);
const savedVerdicts = new Map(Object.entries(run.saved?.by_picture ?? {}));

const store = new RowStore({
  name: JSON.stringify(["hideseek locate", location.pathname]),
  items: run.pictures,
  columns: ["verdicts"],
  saved: run.saved && {
    rows: Object.fromEntries([...savedVerdicts].map(([file, own]) => [file, asStored(own)])),
  },
  given: ["verdicts"],
  context: [],
  blank: () => ({}),
});

// Tells a sighting, a verdict or an entry from the others in its picture.
function placeOf({ character, box }) {
  return JSON.stringify([character, box]);
}

// The same verdicts always give the same text, in whatever order a spreadsheet left them.
function asStored(verdicts) {
  const plain = verdicts.map(({ character, verdict, box, judged, sprite }) => {
    return { character, verdict, box, judged, sprite };
  });
  plain.sort((one, other) => (placeOf(one) < placeOf(other) ? -1 : 1));
  return { verdicts: plain.length ? plain : null };
}

function verdictsOn(picture) {
  return store.row(picture).verdicts ?? [];
}

// Puts `verdict`, which may be null, in the place of the one on `entry`, which may be null too.
function replaceVerdict(picture, entry, verdict) {
  const places = [entry, verdict].filter(Boolean).map(placeOf);
  const others = verdictsOn(picture).filter((own) => !places.includes(placeOf(own)));
  store.write(picture, asStored(verdict ? [...others, verdict] : others));
}

// Returns what the page lists: each verdict, with the `sighting` that it is about if this run has
// it, and each sighting that has no verdict. They are in the cast's order, and then best first.
function entriesOf(picture) {
  const verdicts = verdictsOn(picture).filter(({ character }) => NAMES.includes(character));
  const matches = verdicts.map((verdict) => matchesOf(verdict, picture));
  const unjudged = picture.sightings.filter((sighting) => !matches.flat().includes(sighting));
  const entries = [
    ...verdicts.map((verdict, place) => ({ ...verdict, sighting: matches[place][0] })),
    ...unjudged.map((own) => ({ ...own, verdict: null, judged: own.box, sighting: own })),
  ];
  const rank = ({ sighting }) => sighting?.rank ?? 0;
  const order = ({ character }) => NAMES.indexOf(character);
  return entries.sort((one, other) => order(one) - order(other) || rank(one) - rank(other));
}

// Returns the best match for the judged box and for the verdict's own, as corrections.py does.
function matchesOf({ character, judged, box }, { sightings }) {
  const own = sightings.filter((sighting) => sighting.character === character);
  return [judged, box].filter(Boolean).flatMap((wanted) => {
    const overlaps = own.map((sighting) => iou(wanted, sighting.box));
    const best = Math.max(...overlaps);
    return best >= run.matchIou ? [own[overlaps.indexOf(best)]] : [];
  });
}

function iou(one, other) {
  const area = ([left, top, right, bottom]) => Math.max(0, right - left) * Math.max(0, bottom - top);
  const shared = area(one.map((edge, side) => (side < 2 ? Math.max : Math.min)(edge, other[side])));
  return shared / (area(one) + area(other) - shared);
}

// Unlikely runners-up are many, and reach no COCO file. The steps pass over them.
function needsALook({ verdict, sighting }) {
  return verdict !== null || sighting.rank === 1 || sighting.confidence >= run.present;
}

function isOpen(entry) {
  return entry.verdict === null && needsALook(entry);
}

function outcomeOf({ verdict, box, judged }) {
  if (verdict !== "accepted" || String(box) === String(judged)) return verdict;
  return judged ? "moved" : "added";
}

// A picture without verdicts gets a row too, so that the file is never empty.
function rowsOf(picture) {
  const cellsOf = (prefix, box) => EDGES.map((edge, side) => [prefix + edge, box?.[side]]);
  const origin = ({ character, judged, box }) => placeOf({ character, box: judged ?? box });
  const saved = savedVerdicts.get(picture.key) ?? [];
  const rows = verdictsOn(picture).map((own) => ({
    ...saved.find((other) => origin(other) === origin(own))?.notes,
    ...Object.fromEntries([...cellsOf("", own.box), ...cellsOf("judged_", own.judged)]),
    character: own.character,
    verdict: own.verdict,
    sprite: own.sprite ? "yes" : null,
  }));
  const names = { picture: picture.file, fingerprint: picture.mark };
  return (rows.length ? rows : [{}]).map((row) => ({ ...row, ...names }));
}
