// A theme's documents are drawn when it is opened, a few at a time, since all of them would slow the page.

import { article } from "./card.js";
import { byId } from "./dom.js";
import { number } from "./words.js";

const FIRST = 3;
const MORE = 20;
const { marks, cards } = JSON.parse(byId("documents").textContent);

function themeArticle([place, indexes], colour) {
  const card = { ...cards[place], marks: indexes.map((index) => [index, "for", colour, "", null, []]) };
  return article(card, card.language);
}

for (const list of document.querySelectorAll("[data-theme]")) {
  const listed = marks[list.dataset.theme];
  const [more, status] = list.nextElementSibling.children;
  const show = (count) => {
    const next = listed.slice(list.children.length, list.children.length + count);
    list.append(...next.map((marked) => themeArticle(marked, list.dataset.colour)));
    const shown = list.children.length;
    const total = Number(list.dataset.count);
    more.hidden = shown === listed.length;
    status.textContent = `${number(shown)} of ${number(total)} documents, the most typical first.`;
    if (more.hidden && shown < total) status.append(" A table from --by-document lists them all.");
  };
  list.closest("details").addEventListener("toggle", () => list.children.length || show(FIRST));
  more.addEventListener("click", () => show(MORE));
}
