// The ticks and marks that a document has before it is saved. They outlast a reload, and come back after an undo.

// Marks that wait for a label go under this name, which no class can have.
const WAITING = "";

export class Draft {
  constructor(shown, multiLabel) {
    this.multiLabel = multiLabel;
    this.storageKey = `draft ${shown.key}`;
    this.serial = shown.serial;
    const kept = JSON.parse(sessionStorage.getItem(this.storageKey));
    const isFresh = shown.labels === null && !shown.isAskedAgain;
    const start = kept && (isFresh || kept.serial === shown.serial) ? kept : this.saved(shown);
    this.ticks = start.ticks;
    this.marks = new Map(start.marks);
  }

  saved({ labels, marks }) {
    if (this.multiLabel) return { ticks: labels ?? [], marks: Object.entries(marks) };
    return { ticks: [], marks: [[WAITING, Object.values(marks).flat()]] };
  }

  // A click marks the reason for the code that was ticked last.
  get active() {
    return this.ticks.at(-1) ?? WAITING;
  }

  tick(label) {
    if (this.ticks.includes(label)) {
      this.ticks = this.ticks.filter((other) => other !== label);
      this.marks.delete(label);
    } else {
      this.ticks = [...this.ticks, label];
      this.marks.set(label, this.marks.get(WAITING) ?? []);
      this.marks.delete(WAITING);
    }
    this.keep();
  }

  activate(label) {
    this.ticks = [...this.ticks.filter((other) => other !== label), label];
    this.keep();
  }

  // A class may have been renamed or removed meanwhile.
  limitTo(labels) {
    for (const label of this.ticks) if (!labels.includes(label)) this.tick(label);
  }

  mark(index) {
    const indexes = this.marks.get(this.active) ?? [];
    this.marks.set(this.active, indexes.includes(index) ? indexes.filter((at) => at !== index) : [...indexes, index]);
    this.keep();
  }

  // The labels that a sentence is marked for. A mark that waits for its label gives an empty one.
  labelsAt(index) {
    return [...this.marks].filter(([, indexes]) => indexes.includes(index)).map(([label]) => label);
  }

  // Waiting marks are for a lone label. Among several, no one could say for which.
  marksFor(labels) {
    const waiting = (labels.length === 1 && this.marks.get(WAITING)) || [];
    return Object.fromEntries(labels.map((label) => [label, this.marks.get(label) ?? waiting]));
  }

  keep() {
    const { serial, ticks } = this;
    sessionStorage.setItem(this.storageKey, JSON.stringify({ serial, ticks, marks: [...this.marks] }));
  }
}
