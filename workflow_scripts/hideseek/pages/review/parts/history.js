// Undoes and redoes changes, for as long as the page stays open.

class UndoHistory {
  #done = [];
  #undone = [];

  // `restore` is given a state that `record` was given, and must bring it back.
  constructor(restore, undoButton, redoButton) {
    Object.assign(this, { restore, undoButton, redoButton });
    undoButton.onclick = () => this.undo();
    redoButton.onclick = () => this.redo();
    this.#enableButtons();
  }

  shortcuts = {
    "Ctrl+z": () => this.undo(),
    "Ctrl+Shift+z": () => this.redo(),
    "Ctrl+y": () => this.redo(),
  };

  record(before, after) {
    this.#done.push({ before, after });
    this.#undone = [];
    this.#enableButtons();
  }

  undo() {
    this.#move(this.#done, this.#undone, "before");
  }

  redo() {
    this.#move(this.#undone, this.#done, "after");
  }

  #move(from, to, side) {
    if (!from.length) return;
    to.push(from.pop());
    this.restore(to.at(-1)[side]);
    this.#enableButtons();
  }

  #enableButtons() {
    this.undoButton.disabled = !this.#done.length;
    this.redoButton.disabled = !this.#undone.length;
  }
}
