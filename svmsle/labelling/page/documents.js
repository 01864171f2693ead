// The parts of a document, for every view that shows one.

import { element } from "./dom.js";
import { status } from "./server.js";
import { paragraph } from "./text.js";
import { chips, number } from "./words.js";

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
    paragraph(found.sentences.flat().join(""), status.language, sentences),
  );
}
