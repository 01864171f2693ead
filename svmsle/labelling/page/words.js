// Numbers and labels as they are shown.

import { element } from "./dom.js";

export const number = (count) => count.toLocaleString("en");
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const chance = (share) => (share >= 0.995 ? ">99%" : share < 0.005 ? "<1%" : percent(share));
export const interval = ([, low, high]) => `${Math.round(100 * low)} to ${percent(high)}`;

export const name = (label) => element("bdi", {}, label);

export function names(labels) {
  return labels.length ? labels.map((label, place) => [place ? ", " : null, name(label)]) : ["none of the labels"];
}

export function chips(labels) {
  return (labels.length ? labels : ["none"]).map((label) => element("bdi", { class: "svmsle-label" }, label));
}

export const areSame = (first, second) => first.length === second.length && first.every((label) => second.includes(label));
