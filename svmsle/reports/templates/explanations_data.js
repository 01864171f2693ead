// What the file holds. explanations_page.py writes it.

import { byId } from "./dom.js";

export const settings = JSON.parse(byId("settings").textContent);
export const totals = JSON.parse(byId("totals").textContent);
export const cards = Array.from(document.querySelectorAll("[type='application/jsonl']"), (block) => {
  block.remove();
  return block.textContent.trimEnd().split("\n").map((line) => JSON.parse(line));
}).flat();

export const hasTruth = cards.some((card) => card.truth);
export const hasContrarySentence = (card) => card.marks.some(([, role]) => role === "against");
export const namesOf = (labels) => labels.map((place) => settings.classes[place]);

// The input's other columns, less those that are blank or say only what the true label does.
export const columns = settings.columns
  .map((title, place) => ({ title, place, key: `column.${title}` }))
  .filter(({ place }) => cards.some((card) => card.cells[place].trim() && !isTruth(card.cells[place], card)));

function isTruth(cell, card) {
  if (!card.truth) return false;
  if (settings.isScore) return Number(cell) === card.scores[1];
  const listed = settings.isMultiLabel ? cell.split(/[;|]/).map((label) => label.trim()) : [cell];
  return String(listed.sort()) === String(namesOf(card.truth).sort());
}
