// The learning curve: a score with its interval, for each number of labels.

import { drawing } from "./dom.js";
import { interval, number, percent } from "./words.js";

const WIDTH = 420;
const HEIGHT = 230;
const MARGIN = { left: 44, right: 24, top: 20, bottom: 44 };
const GRID_STEP = 0.2;

// Each point is [labels, [score, low, high]].
export function curveDrawing(points) {
  const most = points.at(-1)[0];
  const floor = Math.min(Math.floor(Math.min(...points.map(([, [, low]]) => low)) / GRID_STEP) * GRID_STEP, 0.6);
  const x = (labels) => MARGIN.left + (labels / most) * (WIDTH - MARGIN.left - MARGIN.right);
  const y = (score) => MARGIN.top + ((1 - score) / (1 - floor)) * (HEIGHT - MARGIN.top - MARGIN.bottom);
  const path = (part) => points.map(([labels, estimate]) => `${x(labels)},${y(estimate[part])}`);
  const text = (left, top, anchor, content, kind = null) =>
    drawing("text", { x: left, y: top, "text-anchor": anchor, class: kind }, content);

  const levels = Array.from({ length: Math.round((1 - floor) / GRID_STEP) + 1 }, (_, step) => floor + step * GRID_STEP);
  const grid = levels.map((level) => [
    drawing("line", { class: "grid", x1: x(0), x2: x(most), y1: y(level), y2: y(level) }),
    text(x(0) - 6, y(level) + 4, "end", percent(level)),
  ]);
  const dots = points.map(([labels, [score]]) => [
    drawing("circle", { cx: x(labels), cy: y(score), r: 4 }),
    text(x(labels), y(score) - 9, "middle", percent(score), "value"),
    text(x(labels), y(floor) + 18, "middle", number(labels)),
  ]);
  const spoken = points.map(([labels, estimate]) => `${labels} labels: ${percent(estimate[0])}, ${interval(estimate)}`);
  return drawing(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": spoken.join(". ") },
    grid,
    drawing("polygon", { class: "band", points: [...path(1), ...path(2).reverse()].join(" ") }),
    drawing("polyline", { class: "line", points: path(0).join(" ") }),
    dots,
    text(x(most / 2), HEIGHT - 6, "middle", "Labels given"),
  );
}
