// Predicted against true labels, as counts that filter the list.

import { button, byId, element, fill } from "./dom.js";
import { changeView } from "./explanations_address.js";
import { settings } from "./explanations_data.js";
import { matching } from "./explanations_filters.js";
import { readable } from "./text.js";
import { name, number } from "./words.js";

// With more classes, the commonest mistakes say more than a matrix.
const MOST_CLASSES = 12;
const MOST_MISTAKES = 8;

const classAnswers = settings.classes.map((label) => ({ value: `is:${label}`, title: label }));
const DECLINED = { value: "declined", title: "Declined" };
const NO_LABEL = { value: "none", title: "No label" };

const heading = (scope, title, style = null) => element("th", { scope, class: style }, name(readable(title)));
const row = (...cells) => element("tr", {}, cells);

// `found` has passed every filter but those on the two labels.
export function drawMatrix(found, view) {
  const labelled = found.filter((card) => card.truth);
  const draw = settings.isMultiLabel ? byLabel : classAnswers.length > MOST_CLASSES ? commonestMistakes : everyPair;
  const focused = Array.from(byId("matrix").querySelectorAll("button")).indexOf(document.activeElement);
  fill(byId("matrix"), element("table", {}, draw(labelled, view)));
  byId("matrix").querySelectorAll("button")[focused]?.focus();
}

// Its shade is its share of the `whole`.
function countCell(count, whole, outcome, wanted, view) {
  const isChosen = view.true === wanted.true && view.predicted === wanted.predicted;
  const choose = () => changeView(isChosen ? { true: "", predicted: "" } : wanted);
  const attributes = { "aria-pressed": isChosen, disabled: count || isChosen ? null : "", click: choose };
  const cell = element("td", { class: outcome }, button(attributes, number(count)));
  cell.style.setProperty("--share", count && count / whole);
  return cell;
}

// For each true class, how many documents got each answer.
function confusions(labelled) {
  const counts = classAnswers.map(() => new Map());
  for (const card of labelled) {
    const answer = card.predicted ? classAnswers[card.predicted[0]] : card.isDeclined ? DECLINED : NO_LABEL;
    const ofTruth = counts[card.truth[0]];
    ofTruth.set(answer, (ofTruth.get(answer) ?? 0) + 1);
  }
  return counts;
}

function everyPair(labelled, view) {
  const counts = confusions(labelled);
  const answers = [...classAnswers, ...[DECLINED, NO_LABEL].filter((other) => counts.some((got) => got.has(other)))];
  const rows = classAnswers.map((truth, place) => {
    const whole = [...counts[place].values()].reduce((sum, count) => sum + count, 0);
    const cells = answers.map((answer) => {
      const wanted = { true: truth.value, predicted: answer.value };
      const outcome = answer === DECLINED ? "declined" : answer === truth ? "right" : "wrong";
      return countCell(counts[place].get(answer) ?? 0, whole, outcome, wanted, view);
    });
    return row(heading("row", truth.title), cells);
  });
  const across = element("th", { scope: "colgroup", colspan: answers.length, class: "heading" }, "Predicted");
  const titles = answers.map((answer) => heading("col", answer.title));
  return [row(element("td"), across), row(heading("col", "True", "heading"), titles), rows];
}

function commonestMistakes(labelled, view) {
  const mistakes = confusions(labelled)
    .flatMap((got, place) => Array.from(got, ([answer, count]) => ({ truth: classAnswers[place], answer, count })))
    .filter(({ truth, answer }) => answer !== truth && answer !== DECLINED)
    .sort((first, second) => second.count - first.count);
  const rows = mistakes.slice(0, MOST_MISTAKES).map(({ truth, answer, count }) => {
    const cell = countCell(count, mistakes[0].count, "wrong", { true: truth.value, predicted: answer.value }, view);
    return row(heading("row", truth.title, "names"), heading("row", answer.title, "names"), cell);
  });
  const titles = ["True", "Predicted"].map((title) => heading("col", title, "heading names"));
  return [row(titles, heading("col", "Most mistaken", "heading")), rows];
}

function byLabel(labelled, view) {
  const rows = settings.classes.map((label) => {
    const [has, lacks] = [`is:${label}`, `not:${label}`];
    const pairs = [[has, has], [has, lacks], [lacks, has]].map(([truth, predicted]) => ({ true: truth, predicted }));
    const counts = pairs.map((wanted) => matching(wanted, labelled).length);
    const whole = counts[0] + counts[1] + counts[2];
    const cells = pairs.map((wanted, place) => countCell(counts[place], whole, place ? "wrong" : "right", wanted, view));
    return row(heading("row", label, "names"), cells);
  });
  return [row(["Label", "Found", "Missed", "Extra"].map((title) => heading("col", title, "heading"))), rows];
}
