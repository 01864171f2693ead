// Find documents by word or by meaning. The search is in the address, so Back and a reload keep it.

import { result } from "./documents.js";
import { byId, fill, moveFocus, say } from "./dom.js";
import { get, status } from "./server.js";
import { number, plural } from "./words.js";

const form = byId("search-form");
const list = byId("results");
const HELP = 'Find examples of a rare class. Words match whole. A "phrase" goes in quotes, and nois* matches a start.';
let search = null;

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const parameters = new URLSearchParams(new FormData(form));
  if (location.hash === `#search?${parameters}`) enter(parameters);
  else location.hash = `#search?${parameters}`;
});
byId("more-results").addEventListener("click", showMore);

export async function enter(parameters) {
  search = Object.fromEntries(parameters);
  form.elements.query.value = search.query ?? "";
  form.elements.by.value = search.by ?? "words";
  form.elements.by.hidden = status.encoded === null;
  form.elements.among.value = search.among ?? "open";
  fill(list);
  byId("more-results").hidden = true;
  if (search.query?.trim()) return showMore();
  say("search-status", status.encoded === null ? `${HELP} With --encoder, you can also search by meaning.` : HELP);
  form.elements.query.focus();
}

export function onKey(key) {
  const step = { j: 1, k: -1 }[key];
  if (key === "/") return () => form.elements.query.select();
  return step && (() => moveFocus([...list.children], step));
}

async function showMore() {
  const asked = search;
  const start = list.children.length;
  say("search-status", "Searching…");
  const { count, results } = await get("search", { ...asked, start });
  if (asked !== search || start !== list.children.length) return;
  list.append(...results.map(result));
  byId("more-results").hidden = list.children.length >= count;
  say("search-status", summary(count));
  (list.children[start] ?? form.elements.query).focus();
}

function summary(count) {
  const kind = search.among === "all" ? "document" : "unlabelled document";
  if (search.by !== "meaning") return count ? `${plural(count, kind)}. Open one to label it.` : `No ${kind} matches.`;
  const among = status.encoded < status.total ? `, of the ${number(status.encoded)} that the encoder has read` : "";
  return `The ${plural(count, kind)} nearest in meaning${among}.`;
}
