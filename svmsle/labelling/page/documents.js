// The parts of a document, for every view that shows one.

import { element } from "./dom.js";
import { status } from "./server.js";
import { chips, number } from "./words.js";

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/gu;
const LETTER = /\p{L}/gu;

// By most of the letters. The browser's own rule would turn a paragraph round for a leading Latin word.
function direction(text) {
  const count = (pattern) => text.match(pattern)?.length ?? 0;
  return 2 * count(RIGHT_TO_LEFT) > count(LETTER) ? "rtl" : "ltr";
}

function paragraph(text, children) {
  return element("p", { dir: direction(text), lang: status.language }, children);
}

// `show` takes a sentence and its index, and gives its node.
export function paragraphs({ sentences, paragraphStarts }, show) {
  return paragraphStarts.map((start, place) => {
    const part = sentences.slice(start, paragraphStarts[place + 1]);
    return paragraph(part.join(""), part.map((sentence, index) => [show(sentence, start + index), " "]));
  });
}

export function details({ details }) {
  const cells = details.map(([column, cell]) =>
    element("div", {}, element("dt", { dir: "auto" }, column), element("dd", { dir: direction(cell) }, cell)),
  );
  return cells.length ? element("dl", { class: "details" }, cells) : null;
}

export function heading(shown, ...children) {
  return element("header", {}, children, element("span", { class: "svmsle-id" }, `Document ${number(shown.number)}`));
}

export const badge = (text) => element("span", { class: "badge" }, text);

// A link to a document, with a few of its sentences. Every second piece of a sentence is a hit.
export function result(found) {
  const sentences = found.sentences.map((pieces) => [
    pieces.map((piece, place) => (place % 2 ? element("mark", { class: "hit" }, piece) : piece)),
    " ",
  ]);
  return element(
    "a",
    { class: "svmsle", href: `#label?key=${found.key}` },
    heading(found, found.labels && chips(found.labels), found.isRandom ? badge("Drawn at random") : null),
    paragraph(found.sentences.flat().join(""), sentences),
  );
}
