// Users' text as a page shows it.

import { element } from "./dom.js";

const DIRECTION_MARKS = /[\u202a-\u202e\u2066-\u2069]/g;
const CONTROLS = /[\p{Cc}\p{Cs}\u2028\u2029\ufffe\uffff]/gu;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{1e900}-\u{1e95f}]/u;

// The page sets each text's direction itself, and so drops the marks for it.
export function readable(text) {
  return text.replace(DIRECTION_MARKS, "").replace(/[\t\n\r]/g, " ").replace(CONTROLS, "\ufffd");
}

// By most of the letters. The browser's own rule would turn a paragraph round for a leading Latin word.
export function direction(text) {
  const letters = text.match(/\p{L}/gu) ?? [];
  return 2 * letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length > letters.length ? "rtl" : "ltr";
}

export function paragraph(text, language, children) {
  return element("p", { dir: direction(text), lang: language }, children);
}

// `show` takes a sentence and its index, and gives its node.
export function paragraphs({ sentences, paragraphStarts }, language, show) {
  return paragraphStarts.map((start, place) => {
    const part = sentences.slice(start, paragraphStarts[place + 1]);
    return paragraph(part.join(""), language, part.map((sentence, index) => [show(sentence, start + index), " "]));
  });
}

// A document's other columns, each as its name, its cell, and perhaps a node to show in place of that.
export function details(columns) {
  const cells = columns.map(([column, cell, shown]) => {
    const value = element("dd", { dir: direction(cell) }, shown ?? readable(cell));
    return element("div", {}, element("dt", { dir: "auto" }, readable(column)), value);
  });
  return cells.length ? element("dl", { class: "details" }, cells) : null;
}
