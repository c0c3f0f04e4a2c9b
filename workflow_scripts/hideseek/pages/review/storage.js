// Keeps one row of cells for each item under review. The page starts from the file that the
// workflow read, and localStorage holds each change since then. Users' work is stored in this
// form, so the keys, the values and the versions must stay as they are.

class RowStore {
  // - `name` tells this page from other local pages, which may all share one storage.
  // - `savedRows` has the file's rows by item key, or is null if there is no file.
  // - `blank` returns the row of an item that the file lacks.
  // - `editable` names the cells that the page changes.
  // - `version` returns a text for what a row would export, and "" for an untouched row.
  constructor({ name, savedRows, blank, editable, version }) {
    Object.assign(this, { name, blank, editable, version });
    this.savedRows = savedRows && new Map(Object.entries(savedRows));
    if (savedRows) run.items.forEach((item) => this.#forgetVersionsBeforeTheFile(item));
  }

  row(item) {
    return { ...this.#savedRow(item), ...this.#change(item).cells };
  }

  write(item, cells) {
    const row = { ...this.row(item), ...cells };
    const { known } = this.#change(item);
    if (this.version(row) || known.some(Boolean)) this.#keep(item, pick(row, this.editable), known);
    else localStorage.removeItem(this.#key(item));
  }

  notExported() {
    const lastKnown = (item) => this.#change(item).known.at(-1);
    return run.items.filter((item) => this.version(this.row(item)) !== lastKnown(item));
  }

  noteExport() {
    for (const item of this.notExported()) {
      const { cells, known } = this.#change(item);
      this.#keep(item, cells, [...known, this.version(this.row(item))]);
    }
  }

  // Calls `redraw` after another tab changes the storage. If that tab has a later run's page, this
  // one reloads, since it would otherwise export and overwrite from an outdated file.
  followOtherTabs(redraw) {
    const key = `${this.name} page`;
    localStorage.setItem(key, run.digest);
    const follow = () => (localStorage.getItem(key) === run.digest ? redraw() : location.reload());
    let timer; // An export changes many keys, and each is an event.
    window.onstorage = () => {
      clearTimeout(timer);
      timer = setTimeout(follow);
    };
    window.onpageshow = (event) => event.persisted && follow();
  }

  #savedRow(item) {
    return this.savedRows?.get(item.key) ?? this.blank(item);
  }

  // `known` lists the row's versions in the file and in exports since. A file that holds another
  // version was edited elsewhere, and takes precedence. One that lacks the row does not: another
  // page's export may have replaced it.
  #change(item) {
    const kept = JSON.parse(localStorage.getItem(this.#key(item)));
    const inFile = this.version(this.#savedRow(item));
    if (kept && (!this.savedRows || kept.known.includes(inFile))) return kept;
    return { cells: kept && !inFile ? kept.cells : {}, known: [inFile] };
  }

  // Once the file includes a change, a file with an older version counts as edited too.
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
