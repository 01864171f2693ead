// Which documents a view has, and in what order.

import { cards, columns, hasContrarySentence, settings } from "./explanations_data.js";
import { folded, patternsOf } from "./search.js";
import { readable } from "./text.js";

const descending = (measure) => (first, second) => measure(second) - measure(first);
const byMistake = descending((card) => Number(card.isMistake ?? false));
const byMiss = descending((card) => card.miss ?? 0);
const bySureMistake = descending((card) => (card.isMistake ? (card.probability ?? 0) : 0));

export const ORDERS = {
  mistakes: (first, second) => byMistake(first, second) || byMiss(first, second) || bySureMistake(first, second),
  file: () => 0,
  unsure: descending((card) => -(card.probability ?? 0)),
  sure: descending((card) => card.probability ?? 0),
  lowest: descending((card) => -(card.scores?.[0] ?? Number.MAX_VALUE)),
  highest: descending((card) => card.scores?.[0] ?? -Number.MAX_VALUE),
};

// A blank cell needs a value that is not empty, since that means any.
export const BLANK = "(blank)";
export const cellValue = (card, column) => card.cells[column.place].trim() || BLANK;

// `wanted` is "is:NAME", "not:NAME", "empty" for none of several labels, or "none" for no answer at all.
function labelTest(field, wanted) {
  if (wanted === "none") return (card) => !card[field] && !(field === "predicted" && card.isDeclined);
  if (wanted === "empty") return (card) => card[field]?.length === 0;
  const place = settings.classes.indexOf(wanted.slice(wanted.indexOf(":") + 1));
  return (card) => card[field]?.includes(place) === wanted.startsWith("is:");
}

function searchTest(query) {
  const patterns = patternsOf(query);
  return (card) => patterns.every((pattern) => pattern.test(searchable(card)));
}

// A line break parts the fields, so that no phrase runs from one into the next.
function searchable(card) {
  if (card.searchable === undefined) {
    const paragraphs = card.paragraphStarts.map((start, place, starts) => card.sentences.slice(start, starts[place + 1]));
    const cells = columns.map((column) => card.cells[column.place]);
    card.searchable = folded([card.id, ...paragraphs.map((part) => part.join(" ")), ...cells].map(readable).join("\n"));
  }
  return card.searchable;
}

const percentOf = (card) => Math.round(100 * (card.probability ?? NaN));

// For each key of the address, what makes a test of its value. The search is last, being the slowest.
const TESTS = {
  predicted: (wanted) => (wanted === "declined" ? (card) => card.isDeclined : labelTest("predicted", wanted)),
  true: (wanted) => labelTest("truth", wanted),
  outcome: (wanted) => (card) => card.isMistake === (wanted === "mistake"),
  contrary: (wanted) => (card) => hasContrarySentence(card) === (wanted === "yes"),
  least: (least) => (card) => percentOf(card) >= Number(least),
  most: (most) => (card) => percentOf(card) <= Number(most),
  ...Object.fromEntries(columns.map((column) => [column.key, (wanted) => (card) => cellValue(card, column) === wanted])),
  search: searchTest,
};

export const activeFilters = (view) => Object.keys(TESTS).filter((key) => view[key]);

export function matching(view, among = cards) {
  const tests = activeFilters(view).map((key) => TESTS[key](view[key]));
  return among.filter((card) => tests.every((test) => test(card)));
}

// A document whose id is the very query comes first.
export function ordered(found, order, query = "") {
  const id = folded(query).trim();
  const named = new Set(id ? found.filter((card) => folded(card.id) === id) : []);
  return [...named, ...found.filter((card) => !named.has(card)).sort(ORDERS[order])];
}
