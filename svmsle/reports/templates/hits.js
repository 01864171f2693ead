// Highlight what a search found, across any marks that the text already has.

import { element } from "./dom.js";
import { folded } from "./search.js";

export function highlight(container, patterns) {
  const { text, origins } = foldedWithOrigins(container);
  const isHit = new Array(text.length).fill(false);
  for (const pattern of patterns) {
    for (const found of text.matchAll(new RegExp(pattern, "gu"))) {
      isHit.fill(true, found.index, found.index + found[0].length);
    }
  }
  // From the end, so that wrapping one stretch moves none that is still to come.
  for (const { node, start, stop } of stretches(origins.filter((_, place) => isHit[place])).reverse()) {
    const range = new Range();
    range.setStart(node, start);
    range.setEnd(node, stop);
    range.surroundContents(element("mark", { class: "hit" }));
  }
}

// For each unit of the folded text, the letter that it came from, with its accents.
function foldedWithOrigins(container) {
  const walker = document.createTreeWalker(container, NodeFilter.SHOW_TEXT);
  const origins = [];
  let text = "";
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    for (const letter of node.data.matchAll(/.[\p{M}\p{Default_Ignorable_Code_Point}]*/gsu)) {
      const plain = folded(letter[0]);
      text += plain;
      origins.push(...new Array(plain.length).fill({ node, start: letter.index, stop: letter.index + letter[0].length }));
    }
  }
  return { text, origins };
}

function stretches(letters) {
  const joined = [];
  for (const letter of letters) {
    const last = joined.at(-1);
    if (last?.node === letter.node && letter.start <= last.stop) last.stop = letter.stop;
    else joined.push({ ...letter });
  }
  return joined;
}
