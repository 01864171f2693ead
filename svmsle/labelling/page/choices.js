// The classes to choose from, with their number keys and the box that finds or adds one.

import { button, byId, element, fill, moveFocus } from "./dom.js";
import { status } from "./server.js";
import { name, number } from "./words.js";

const DIGITS = [..."1234567890"];
const box = byId("find-class");

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s_]+/g, " ").trim();

export class Choices {
  // `choose` and `add` each take the name of a class.
  constructor(choose, add) {
    this.choose = choose;
    this.add = add;
    this.chosen = [];
    // While the first classes are named, Enter only adds, and the box keeps the focus: letters elsewhere are keys.
    this.isNaming = false;
    box.addEventListener("input", () => this.show());
    box.addEventListener("keydown", (event) => this.onTyping(event));
    byId("choices").addEventListener("keydown", (event) => this.onArrow(event));
  }

  // Classes that are digits, such as stars, are their own keys.
  get keys() {
    const labels = status.classes.map((entry) => entry.name);
    const areDigits = labels.every((label) => DIGITS.includes(label));
    return new Map(labels.slice(0, DIGITS.length).map((label, place) => [label, areDigits ? label : DIGITS[place]]));
  }

  labelOfKey(digit) {
    return [...this.keys].find(([, key]) => key === digit)?.[0];
  }

  focus() {
    box.focus();
  }

  beginNaming() {
    this.isNaming = true;
    box.focus();
  }

  show(chosen = this.chosen) {
    this.chosen = chosen;
    const focused = document.activeElement.dataset.label;
    const typed = box.value.trim();
    const keys = this.keys;
    const matches = matching(typed);
    const buttons = matches.map((entry) => this.classButton(entry, keys.get(entry.name)));
    if (typed && !status.classes.some((entry) => entry.name.toLowerCase() === typed.toLowerCase())) {
      const offer = element("span", {}, "Add “", name(typed), "”");
      // Someone who types "happy" does not mean "unhappy".
      const place = this.isNaming ? 0 : matches.filter((entry) => startsWords(entry, typed)).length;
      buttons.splice(place, 0, button({ click: () => this.finishAdding(typed) }, offer));
    }
    if (typed) buttons[0]?.classList.add("first-match");
    box.placeholder = invitation(status.classes.length, this.isNaming);
    fill(byId("choices"), buttons);
    if (focused) buttons.find((node) => node.dataset.label === focused)?.focus();
  }

  classButton({ name: label, count }, key) {
    const isChosen = this.chosen.includes(label);
    const state = status.multiLabel ? { role: "checkbox", "aria-checked": isChosen } : { "aria-pressed": isChosen };
    return button(
      { ...state, "data-label": label, click: () => this.finish(this.choose, label) },
      element("kbd", {}, key ?? null),
      status.multiLabel ? element("span", { class: "tick" }) : null,
      element("span", { class: "name" }, name(label)),
      element("span", { class: "count", title: "Documents with this label" }, number(count)),
    );
  }

  finishAdding(label) {
    if (!this.isNaming) return this.finish(this.add, label);
    box.value = "";
    box.focus();
    this.show();
    this.add(label);
  }

  finish(action, label) {
    if (status.classes.length) this.isNaming = false;
    if (box.value) {
      box.value = "";
      document.activeElement.blur();
    }
    this.show();
    action(label);
  }

  onTyping(event) {
    if (event.isComposing) return;
    if (event.key === "Enter" && box.value.trim()) byId("choices").firstChild?.click();
    if (event.key === "Escape") this.finish(() => box.blur());
    this.onArrow(event);
  }

  onArrow(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    moveFocus([box, ...byId("choices").children], step);
  }
}

function invitation(count, isNaming) {
  if (count && isNaming) return "Another class, or Esc to begin";
  if (count > DIGITS.length) return `Find among ${number(count)} classes (F)`;
  return count ? "Find or add a class (F)" : "Name your first class";
}

function startsWords(entry, typed) {
  return plain(typed).split(" ").every((word) => ` ${plain(entry.name)}`.includes(` ${word}`));
}

// The classes that have every typed word. First come an equal name, those that start alike, and whole words.
function matching(typed) {
  const wanted = plain(typed);
  const words = wanted.split(" ");
  function rank(entry) {
    const whole = plain(entry.name);
    return [whole === wanted, whole.startsWith(wanted), startsWords(entry, typed), true].indexOf(true);
  }
  return status.classes
    .filter((entry) => words.every((word) => plain(entry.name).includes(word)))
    .sort((first, second) => rank(first) - rank(second));
}
