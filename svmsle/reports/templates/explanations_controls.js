// The search box and the filters. They show what the address says, and change only the address.

import { byId, element, fill } from "./dom.js";
import { changeView, currentView } from "./explanations_address.js";
import { cards, columns, hasContrarySentence, hasTruth, settings } from "./explanations_data.js";
import { activeFilters, cellValue, matching } from "./explanations_filters.js";
import { readable } from "./text.js";
import { number } from "./words.js";

// A column with more values gets its menu only when one of them is chosen under a document.
const MOST_VALUES = 100;
const LONGEST_VALUE = 80;
const TYPING_PAUSE_MS = 150;

export const isRoomy = matchMedia("(min-width: 44em) and (min-height: 36em)").matches;
const form = byId("controls");
const fields = () => Array.from(form.elements).filter((field) => field.name && field.name !== "page");
const option = ([value, words]) => element("option", { value }, readable(words));

function offer(select, choices) {
  fill(select, [["", "Any"], ...choices].map(option));
  select.dataset.offered = select.length;
}

function labelChoices(key) {
  const named = (prefix, words) => settings.classes.map((label) => [`${prefix}:${label}`, words + label]);
  const others = [["empty", "None of the labels"], ["none", "No label"], ["declined", "Declined"]];
  const present = others.filter(([value]) => matching({ [key]: value }).length);
  return [...named("is", ""), ...present, ...(settings.isMultiLabel ? named("not", "Not ") : [])];
}

function orderChoices() {
  const mistakes = ["mistakes", settings.isRating ? "Largest misses" : "Mistakes first"];
  const ofScores = [["lowest", "Lowest first"], ["highest", "Highest first"]];
  const ofClasses = [["unsure", "Least sure first"], ["sure", "Surest first"]];
  return [...(hasTruth ? [mistakes] : []), ["file", "As in the file"], ...(settings.isScore ? ofScores : ofClasses)];
}

function valueChoices(column) {
  const counts = new Map();
  for (const card of cards) {
    const value = cellValue(card, column);
    counts.set(value, (counts.get(value) ?? 0) + 1);
    if (counts.size > MOST_VALUES || value.length > LONGEST_VALUE) return [];
  }
  const values = [...counts.keys()].sort(new Intl.Collator(undefined, { numeric: true }).compare);
  return values.map((value) => [value, `${value} (${number(counts.get(value))})`]);
}

function fillMenus() {
  const mayBeWrong = hasTruth && !settings.isScore;
  offer(byId("predicted"), labelChoices("predicted"));
  offer(byId("true"), hasTruth ? labelChoices("true") : []);
  offer(byId("outcome"), mayBeWrong ? [["mistake", "Wrong"], ["correct", "Right"]] : []);
  offer(byId("contrary"), cards.some(hasContrarySentence) ? [["yes", "Has one"], ["no", "Has none"]] : []);
  fill(byId("order"), orderChoices().map(option));
  byId("confidence").hidden = settings.isScore;
  for (const column of columns) {
    const select = element("select", { name: column.key });
    offer(select, valueChoices(column));
    byId("filters").append(element("label", {}, element("bdi", {}, readable(column.title)), select));
  }
}

function showFilters(isOpen) {
  byId("filters").hidden = !isOpen;
  byId("toggle").setAttribute("aria-expanded", isOpen);
}

let typing = null;

function readField({ target: field }) {
  if (field.name === "page") return;
  clearTimeout(typing);
  // All the fields, since another may still be waiting for its pause.
  const values = () => Object.fromEntries(fields().map((other) => [other.name, other.value]));
  const apply = (box) => changeView({ ...values(), order: byId("order").selectedIndex ? byId("order").value : "" }, box);
  if (field.tagName === "SELECT") apply(null);
  else typing = setTimeout(apply, TYPING_PAUSE_MS, field);
}

export function setUpControls() {
  fillMenus();
  showFilters(isRoomy);
  form.hidden = false;
  form.addEventListener("input", readField);
  form.addEventListener("submit", (event) => event.preventDefault());
  byId("toggle").addEventListener("click", () => showFilters(byId("filters").hidden));
  byId("clear").addEventListener("click", () => {
    changeView(Object.fromEntries(activeFilters(currentView()).map((key) => [key, ""])));
  });
}

export function drawControls(view) {
  clearTimeout(typing);
  for (const field of fields()) {
    const value = view[field.name] ?? "";
    if (field.dataset.offered) drawMenu(field, value);
    if (field.value !== value) field.value = value;
    field.classList.toggle("active", value !== "" && field.name !== "order");
  }
  byId("order").selectedIndex = Math.max(byId("order").selectedIndex, 0);
  const active = activeFilters(view);
  const count = active.filter((key) => key !== "search").length;
  byId("toggle").textContent = count ? `Filters (${count})` : "Filters";
  byId("clear").hidden = !active.length;
}

// A menu shows any value that filters the list, even one that it does not offer.
function drawMenu(select, value) {
  select.length = Number(select.dataset.offered);
  if (!Array.from(select.options).some((choice) => choice.value === value)) select.append(option([value, value]));
  select.parentElement.hidden = select.length === 1;
}
