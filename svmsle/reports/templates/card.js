// A document with its labels and its marked sentences. cards.py says what a card holds.

import { element } from "./dom.js";
import { paragraphs, readable } from "./text.js";

export function article(card, language, ...below) {
  const marks = new Map(card.marks.map(([index, ...mark]) => [index, mark]));
  const show = (text, index) => (marks.has(index) ? markedSentence(text, marks.get(index)) : readable(text));
  const id = element("bdi", { class: "svmsle-id" }, readable(card.id));
  const header = element("header", {}, card.remarks.map(remark), id);
  return element("article", { class: "svmsle" }, header, paragraphs(card, language, show), below);
}

function remark([words, badges, outcome]) {
  const shown = badges.map(([label, colour, figure]) => [
    element("bdi", { class: `svmsle-label svmsle-${colour}` }, readable(label)),
    figure ? element("span", {}, figure) : null,
  ]);
  const style = outcome ? `svmsle-remark svmsle-${outcome}` : "svmsle-remark";
  return element("span", { class: style }, element("span", {}, words), shown);
}

function markedSentence(text, [role, colour, tag, score, edges]) {
  const characters = Array.from(text); // The edges count an emoji as one, as Python does.
  let done = 0;
  const pieces = [...edges, characters.length].map((edge, place) => {
    const piece = readable(characters.slice(done, edge).join(""));
    done = Math.max(done, edge);
    return place % 2 ? element("b", {}, piece) : piece;
  });
  const attributes = {
    class: `svmsle-${role} svmsle-${colour}`,
    "data-tag": readable(tag) || null,
    "data-score": score?.toFixed(2) ?? null,
  };
  return element("mark", attributes, pieces);
}
