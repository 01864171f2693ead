// Numbers and names as they are shown.

import { element } from "./dom.js";

export const number = (count) => count.toLocaleString("en");
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

// A long name such as card_not_working breaks between its words.
export function name(label, attributes = {}) {
  return element("bdi", attributes, label.split(/(?<=[_#/])/).map((part) => [part, element("wbr")]));
}
