// Save some documents as CSV.

import { element } from "./dom.js";
import { settings } from "./explanations_data.js";
import { readable } from "./text.js";

// As in the tables that svmsle writes, whatever a spreadsheet could take for a formula gets an apostrophe.
const FORMULA = /^\s*[-=+@\uff1d\uff0b\uff0d\uff20]/;
const NUMBER = /^[-+]?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?$/;
const INNER_FORMULA = /([;\t\n] *)(?="*(?:=|[-+@][-+@\p{L}\p{N}_.]*[(|]))/gu;

function csvCell(value) {
  const text = String(value ?? "").split(/\r\n?|\n/).map(readable).join("\n");
  const safe = (FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text).replace(INNER_FORMULA, "$1'");
  return /[",\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

// In the order of `settings.exported`.
function exportedRow(card) {
  const sentences = (wanted) => card.marks.filter(([, role]) => role === wanted).map(([index]) => card.sentences[index]);
  const text = card.sentences.map((sentence, index) => (card.paragraphStarts.includes(index) ? "\n\n" : " ") + sentence);
  const reasons = [sentences("for").join(" "), sentences("against").join(" ")];
  return [card.id, ...card.labelCells, card.probability, ...reasons, text.join("").trimStart(), ...card.cells];
}

export function saveAsCsv(found) {
  const lines = [settings.exported, ...found.map(exportedRow)].map((cells) => `${cells.map(csvCell).join(",")}\r\n`);
  // Excel takes a file for UTF-8 only if it starts with this mark.
  const address = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  element("a", { href: address, download: "explanations.csv" }).click();
  URL.revokeObjectURL(address);
}
