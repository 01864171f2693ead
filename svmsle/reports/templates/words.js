// Numbers and labels as they are shown.

import { element } from "./dom.js";

export const number = (count) => count.toLocaleString("en");
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const chance = (share) => (share >= 0.995 ? ">99%" : share < 0.005 ? "<1%" : percent(share));
export const interval = ([, low, high]) => `${Math.round(100 * low)} to ${percent(high)}`;

// A long name such as card_not_working breaks between its words.
export function name(label, attributes = {}) {
  return element("bdi", attributes, label.split(/(?<=[_#/])/).map((part) => [part, element("wbr")]));
}

export function names(labels) {
  return labels.length ? labels.map((label, place) => [place ? ", " : null, name(label)]) : ["none of the labels"];
}

export function chips(labels) {
  return (labels.length ? labels : ["none"]).map((label) => [name(label, { class: "svmsle-label" }), " "]);
}
