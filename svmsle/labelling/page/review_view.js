// The labels that are probably wrong. The list stays still while it is worked through.

import { heading } from "./documents.js";
import { button, byId, element, fill, moveFocus, say } from "./dom.js";
import { get, onChecked, post, save, status } from "./server.js";
import { details, paragraphs } from "./text.js";
import { chance, chips, names, number, plural } from "./words.js";

const list = byId("suspects");
// The documents in the list, as the model ranked them.
let listed = "";
// The cards that have been answered, in that order.
const settled = new Set();

const keysOf = (suspects) => suspects.map((suspect) => suspect.document.key).join();

byId("review-again").addEventListener("click", enter);

// A list that changed under the pointer could send a click to another document.
onChecked("review-view", async () => {
  const review = await get("review");
  if (!listed) show(review);
  else say("review-status", keysOf(review.suspects) === listed ? summary(review) : "Refresh for the latest list.");
});

export async function enter() {
  await post("check", { curve: false });
  show(await get("review"));
}

export function onKey(key) {
  const step = { j: 1, k: -1 }[key];
  if (step) return () => moveFocus([...list.children], step);
  if (key === "u") return () => [...settled].at(-1)?.querySelector(".undo").click();
  const action = { s: ".keep", a: ".change" }[key];
  return action && (() => document.activeElement.closest(".suspect")?.querySelector(action)?.click());
}

function show(review) {
  listed = keysOf(review.suspects);
  settled.clear();
  fill(list, review.suspects.map(card));
  if (!byId("review-view").hidden) list.firstChild?.focus({ preventScroll: true });
  for (const text of list.querySelectorAll(".text")) {
    text.scrollTop = (text.querySelector("mark")?.offsetTop ?? 0) - text.clientHeight / 3;
  }
  say("review-status", summary(review));
}

function summary({ checked, count, suspects: { length } }) {
  if (!checked) return status.isChecking ? "Checking the labels…" : "This needs twenty labels, and two classes.";
  const found = `The model disagrees with ${count ? number(count) : "none"} of ${plural(checked, "label")}`;
  const order = count > length ? `. Here are the ${length} most doubted.` : count ? ", most doubted first." : ".";
  return found + order + (status.isChecking ? " Checking again…" : "");
}

function card(suspect) {
  const { document: shown, labels, rival, against } = suspect;
  const sentence = (text, index) =>
    against.includes(index) ? element("mark", { class: "svmsle-against svmsle-hue0" }, text) : text;
  const actions = element("div", { class: "row" });
  const node = element(
    "article",
    { class: "svmsle suspect", tabindex: -1, "data-key": shown.key },
    heading(shown, element("span", {}, "Labelled ", chips(labels)), element("span", {}, objection(suspect))),
    element("div", { class: "text" }, paragraphs(shown, status.language, sentence)),
    details(shown.details),
    actions,
  );

  function offer() {
    node.classList.remove("done");
    fill(
      actions,
      button({ class: "keep", click: () => settle(labels, "Kept ") }, element("kbd", {}, "S"), " Keep"),
      button({ class: "change", click: () => settle(rival, "Changed to ") }, element("kbd", {}, "A"), " ", change(suspect)),
      element("a", { href: `#label?key=${shown.key}` }, "Open, for another label"),
    );
  }

  async function settle(chosen, verb) {
    const { key, serial, marks } = shown;
    const guessed = chosen === rival;
    const reply = await save("label", { key, serial, labels: chosen, marks, guessed, reviewed: true });
    node.classList.add("done");
    settled.add(node);
    const undoButton = button({ class: "undo", click: () => undo(reply.status.last.serial) }, "Undo");
    fill(actions, element("span", {}, verb, names(chosen)), undoButton);
    (node.nextElementSibling ?? node).focus();
  }

  async function undo(serial) {
    shown.serial = (await save("undo", { serial })).document.serial;
    settled.delete(node);
    offer();
    node.focus();
  }

  offer();
  return node;
}

// With several labels, the doubt is about one of them, which is either missing or spare.
const missing = ({ labels, rival }) => rival.filter((label) => !labels.includes(label));
const spare = ({ labels, rival }) => labels.filter((label) => !rival.includes(label));

function objection(suspect) {
  const { rival, belief } = suspect;
  const strong = (labels) => element("b", {}, names(labels));
  if (!status.multiLabel) return ["The model says ", strong(rival), `, and gives your label ${chance(belief)}`];
  if (missing(suspect).length) return ["The model adds ", strong(missing(suspect)), `, at ${chance(1 - belief)}`];
  return ["The model finds no sign of ", strong(spare(suspect)), `, and gives it ${chance(belief)}`];
}

function change(suspect) {
  if (!status.multiLabel) return ["Change to ", names(suspect.rival)];
  return missing(suspect).length ? ["Add ", names(missing(suspect))] : ["Remove ", names(spare(suspect))];
}
