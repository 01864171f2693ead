// One page of the documents that match, and the way to the others.

import { article } from "./card.js";
import { button, byId, fill } from "./dom.js";
import { changeView } from "./explanations_address.js";
import { cards, columns, settings } from "./explanations_data.js";
import { cellValue } from "./explanations_filters.js";
import { highlight } from "./hits.js";
import { patternsOf } from "./search.js";
import { details, readable } from "./text.js";
import { number } from "./words.js";

const PAGE_SIZE = 50;
// A longer cell is something to read, and not to filter by.
const LONGEST_LINK = 80;

let page = 1;

export function setUpList() {
  byId("previous").addEventListener("click", () => turnTo(page - 1));
  byId("next").addEventListener("click", () => turnTo(page + 1));
  byId("page").addEventListener("change", () => turnTo(byId("page").valueAsNumber));
  byId("more").addEventListener("click", () => {
    turnTo(page + 1);
    byId("shown").focus({ preventScroll: true });
  });
}

function turnTo(wanted) {
  changeView({ page: wanted > 1 ? Math.trunc(wanted) : "" });
}

export function drawList(found, view) {
  const pages = Math.max(Math.ceil(found.length / PAGE_SIZE), 1);
  page = Math.min(Math.max(parseInt(view.page) || 1, 1), pages);
  const first = (page - 1) * PAGE_SIZE;
  const shown = found.slice(first, first + PAGE_SIZE);
  fill(byId("shown"), shown.map((card) => article(card, settings.language, otherColumns(card))));
  if (view.search) {
    const patterns = patternsOf(view.search);
    for (const field of byId("shown").querySelectorAll("p, dd, .svmsle-id")) highlight(field, patterns);
  }

  const range = `${number(first + 1)} to ${number(first + shown.length)} of ${number(found.length)}`;
  const matches = found.length < cards.length ? `${range} that match` : range;
  byId("status").textContent = found.length ? matches : "No document matches.";
  byId("export").disabled = !found.length;
  byId("pages").hidden = pages === 1;
  byId("page").value = page;
  byId("page").max = pages;
  byId("page-count").textContent = `of ${number(pages)}`;
  byId("previous").disabled = page === 1;
  byId("next").disabled = page === pages;
  byId("foot").hidden = page === pages;
  scrollBackToList();
}

function otherColumns(card) {
  const filled = columns.filter((column) => card.cells[column.place].trim());
  return details(
    filled.map((column) => {
      const value = cellValue(card, column);
      const attributes = { class: "link", title: "Show only these", click: () => changeView({ [column.key]: value }) };
      return [column.title, value, value.length > LONGEST_LINK ? null : button(attributes, readable(value))];
    }),
  );
}

// Only upwards: a reader who is still above the list stays there.
function scrollBackToList() {
  const overviewEnd = byId("overview").getBoundingClientRect().bottom;
  if (overviewEnd < 0) scrollBy(0, overviewEnd);
}
