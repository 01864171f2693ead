"use strict";

const PAGE = 50;
const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&#34;": '"', "&#39;": "'" };
const ORDERS = {
  mistakes: (a, b) => mistakeWeight(b) - mistakeWeight(a),
  file: () => 0,
  unsure: (a, b) => a.percent - b.percent,
  sure: (a, b) => b.percent - a.percent,
};

const byId = (id) => document.getElementById(id);
const counted = (number) => number.toLocaleString("en");
const mistakeWeight = (one) => (one.outcome === "mistake" ? 1 + one.percent : 0);

// Users' text is escaped in `markup`.
const documents = Array.from(document.querySelectorAll("noscript"), (element) => ({
  label: element.dataset.label,
  percent: Number(element.dataset.percent),
  outcome: element.dataset.outcome,
  markup: element.textContent,
}));
let matches = [];
let first = 0;

function folded(text) {
  return text.normalize("NFKD").replace(/\p{Mn}/gu, "").toLowerCase();
}

// The id, which ends the header, and the text.
function searchable(one) {
  if (one.text === undefined) {
    const markup = one.markup.slice(one.markup.indexOf('<bdi class="svmsle-id">'));
    const escaped = markup.replace("</header>", " ").replace(/<[^>]*>/g, "");
    one.text = folded(escaped.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity]));
  }
  return one.text;
}

function summarise() {
  const count = (test) => documents.filter(test).length;
  const labelled = count((one) => one.outcome);
  const correct = count((one) => one.outcome === "correct");
  const unknown = count((one) => one.label === "none");
  let summary = `${counted(documents.length)} ${documents.length === 1 ? "document" : "documents"}.`;
  if (labelled) {
    summary += ` Accuracy ${((100 * correct) / labelled).toFixed(1)}% (${counted(correct)} of ${counted(labelled)} labelled).`;
  }
  if (unknown) {
    summary += ` No label for ${counted(unknown)}.`;
  }
  byId("summary").textContent = summary;
  byId("outcome").parentElement.hidden = !labelled;
  byId("arrows").hidden = !document.querySelector("[data-rating]");
  if (!labelled) {
    byId("order").querySelector("[value=mistakes]").remove();
  }
  if (!unknown) {
    byId("label").querySelector("[value=none]").remove();
  }
}

function filter() {
  const words = folded(byId("search").value).split(/\s+/).filter(Boolean);
  const label = byId("label").value;
  const outcome = byId("outcome").value;
  const least = Number(byId("least").value || 0);
  const most = Number(byId("most").value || 100);
  matches = documents
    .filter((one) => !label || one.label.split(" ").includes(label))
    .filter((one) => !outcome || one.outcome === outcome)
    .filter((one) => least <= Math.round(one.percent) && Math.round(one.percent) <= most)
    .filter((one) => words.every((word) => searchable(one).includes(word)))
    .sort(ORDERS[byId("order").value]);
  show(0);
}

function show(start) {
  first = start;
  const shown = matches.slice(first, first + PAGE);
  const last = first + shown.length;
  byId("shown").innerHTML = shown.map((one) => one.markup).join("");
  byId("status").textContent = shown.length
    ? `${counted(first + 1)} to ${counted(last)} of ${counted(matches.length)}`
    : "No document matches.";
  byId("pages").hidden = matches.length <= PAGE;
  byId("previous").disabled = first === 0;
  byId("next").disabled = last === matches.length;
}

function turn(pages) {
  show(first + pages * PAGE);
  byId("status").focus(); // Takes the view and the keyboard to the top of the new page.
}

byId("filters").hidden = false;
byId("filters").addEventListener("input", filter);
byId("previous").addEventListener("click", () => turn(-1));
byId("next").addEventListener("click", () => turn(1));
summarise();
filter();
