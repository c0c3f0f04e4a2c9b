// Keeps one row of cells for each item under review. The page starts from the file that the
// workflow read, and the browser keeps each change since then. Users' work is stored in this
// form, so the keys and the values must stay as they are.

class RowStore {
  // - `name` tells this page from other local pages, which all share one storage.
  // - `items` each have a `key`, and a `mark` that names the very picture.
  // - `saved` has the file's `rows` by key, or is null if there is no file.
  // - `given` lists the columns that the user fills, and `context` those that say what was shown.
  // - `blank` returns the cells that an item's row has from the start.
  constructor({ name, items, columns, saved, given, context, blank }) {
    Object.assign(this, { name, items, columns, saved, given, context, blank });
    this.savedRows = new Map(Object.entries(saved?.rows ?? {}));
    if (saved) items.forEach((item) => this.#forgetVersionsBeforeTheFile(item));
  }

  row(item) {
    return { ...this.#savedRow(item), ...this.#change(item).cells };
  }

  // Returns all that the page can change in a row. `write` brings it back.
  cells(item) {
    const row = this.row(item);
    return Object.fromEntries([...this.given, ...this.context].map((name) => [name, row[name]]));
  }

  write(item, cells) {
    this.#keep(item, { ...this.cells(item), ...cells }, this.#change(item).known);
  }

  // Sums a row up in a text. All untouched rows have the same version, whatever their context.
  version(row) {
    if (this.given.every((name) => row[name] === null)) return "";
    return JSON.stringify([...this.given, ...this.context].map((name) => row[name]));
  }

  notExported() {
    const lastKnown = (item) => this.#change(item).known.at(-1);
    return this.items.filter((item) => this.version(this.row(item)) !== lastKnown(item));
  }

  noteExport() {
    for (const item of this.notExported()) {
      const { cells, known } = this.#change(item);
      this.#keep(item, cells, [...known, this.version(this.row(item))]);
    }
  }

  #savedRow(item) {
    if (this.savedRows.has(item.key)) return this.savedRows.get(item.key);
    return { ...Object.fromEntries(this.columns.map((name) => [name, null])), ...this.blank(item) };
  }

  // `known` lists the row's versions in the file and in exports since. A file that holds another
  // version was edited elsewhere, and wins. One that lacks the row does not: another page's export
  // may have taken its place.
  #change(item) {
    const kept = JSON.parse(localStorage.getItem(this.#key(item)));
    const inFile = this.version(this.#savedRow(item));
    if (kept && (!this.saved || kept.known.includes(inFile))) return kept;
    return { cells: kept && !inFile ? kept.cells : {}, known: [inFile] };
  }

  // Once the file has caught up with a change, going back to an older version is an edit too.
  #forgetVersionsBeforeTheFile(item) {
    const inFile = this.version(this.#savedRow(item));
    const { cells, known } = this.#change(item);
    if (known.length > 1) this.#keep(item, cells, known.slice(known.lastIndexOf(inFile)));
  }

  #keep(item, cells, known) {
    localStorage.setItem(this.#key(item), JSON.stringify({ cells, known }));
  }

  #key(item) {
    return `${this.name} ${item.key} ${item.mark}`;
  }
}

function downloadCsv(fileName, columns, rows) {
  const lines = [columns, ...rows.map((row) => columns.map((name) => row[name]))];
  const quoted = (text) => (/[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const line = (cells) => cells.map((cell) => quoted(String(cell ?? ""))).join(",") + "\n";
  // The byte order mark tells spreadsheets that this is UTF-8.
  const file = new Blob(["\ufeff", ...lines.map(line)], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: fileName }).click();
}
