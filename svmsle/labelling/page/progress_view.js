// The score on the random sample, the learning curve, and what has been labelled and skipped.

import { curveDrawing } from "./curve.js";
import { result } from "./documents.js";
import { byId, element, fill, moveFocus, say } from "./dom.js";
import { get, onChecked, post, status } from "./server.js";
import { interval, name, number, percent, plural } from "./words.js";

// Doubling the labels is not worth it for a gain that is surely under this.
const WORTHWHILE_GAIN = 0.03;

onChecked("progress-view", load);

export async function enter() {
  await post("check", { curve: true });
  await load();
}

export function onKey(key) {
  const step = { j: 1, k: -1 }[key];
  return step && (() => moveFocus([...byId("skipped").children], step));
}

async function load() {
  const { curve, skipped, skippedRandom } = await get("progress");
  showScore(status.score);
  showCurve(curve);
  showCounts();
  byId("skipped-part").hidden = !skipped.length;
  const warning =
    `The random sample lacks ${number(skippedRandom)} of these. ` +
    "Until it is whole, the score and any count speak only for documents that you would not skip.";
  say("skipped-note", skippedRandom ? warning : null);
  fill(byId("skipped"), skipped.map(result));
}

function tile(title, value, note) {
  const small = (text) => element("span", { class: "note" }, text);
  return element("div", { class: "tile" }, small(title), element("b", {}, value), small(note));
}

function showScore(score) {
  const measure = (title, estimate) => tile(title, percent(estimate[0]), interval(estimate));
  fill(byId("scores"), score && [measure(score.name, score.estimate), measure("Macro-F1", score.macroF1)]);
  if (!score) {
    say("score-note", status.isChecking ? "Measuring…" : "A score needs ten documents drawn at random.");
    return;
  }
  const sample = plural(score.documents, "document");
  const { commonestShare } = score;
  const sentences = [
    `On the ${sample} drawn at random, by models that had not seen them, with 95% intervals.`,
    commonestShare ? `Always giving the commonest class would be right for ${percent(commonestShare)}.` : "",
    "Macro-F1 counts each class equally.",
  ];
  say("score-note", sentences.join(" "));
}

function showCurve(curve) {
  const caption = "Macro-F1 on the random documents, as your labels grew. The band is the 95% interval.";
  fill(byId("curve"), curve && [curveDrawing(curve.points), element("figcaption", { class: "note" }, caption)]);
  if (curve) fill(byId("verdict"), verdict(curve), status.isChecking ? " Measuring again…" : null);
  else fill(byId("verdict"), status.isChecking ? "Measuring…" : "The curve begins at about forty labels.");
}

function verdict({ points, gain: [gain, low, high] }) {
  const signed = (share) => `${share < -0.005 ? "−" : "+"}${Math.abs(Math.round(100 * share))}`;
  const [half, all] = points.slice(-2).map(([labels]) => number(labels));
  const answer = low > 0 ? "Yes." : high < WORTHWHILE_GAIN ? "Hardly any more." : "Too early to tell.";
  const change = `${signed(gain)} points (${signed(low)} to ${signed(high)})`;
  return [element("b", {}, answer), ` From ${half} labels to ${all}, the score changed by ${change}.`];
}

function showCounts() {
  fill(
    byId("counts"),
    tile("Labelled", number(status.labelled), `of ${number(status.total)}`),
    tile("Drawn at random", number(status.random), "for scores and counts"),
    tile("With a reason", number(status.marked), "aim for 20 a class"),
  );
  const train = element("code", {}, "svmsle train ", name(status.file), " model.npz");
  const count = element("code", {}, "svmsle count ", name(status.file));
  fill(byId("next-steps"), "At any time, run ", train, " or ", count, ".");
}
