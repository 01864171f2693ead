// The labels that are probably wrong. The list stays still while it is worked through.

import { details, heading, paragraphs } from "./documents.js";
import { button, byId, element, fill, moveFocus, say } from "./dom.js";
import { get, onStatus, post, save, status } from "./server.js";
import { chance, chips, names, number, plural } from "./words.js";

const list = byId("suspects");
let isWaiting = false;

byId("review-again").addEventListener("click", enter);

onStatus(() => {
  if (isWaiting && !status.isChecking) {
    isWaiting = false;
    if (!list.querySelector(".done")) load();
    else say("review-status", "A newer list is ready.");
  }
});

export async function enter() {
  await post("check", { curve: false });
  isWaiting = true;
  await load();
}

export function onKey(key) {
  const step = { j: 1, k: -1 }[key];
  return step && (() => moveFocus([...list.querySelectorAll(".suspect")], step));
}

async function load() {
  const { checked, count, suspects } = await get("review");
  const focused = document.activeElement.closest(".suspect")?.dataset.key;
  fill(list, suspects.map(card));
  for (const text of list.querySelectorAll(".text")) {
    text.scrollTop = (text.querySelector("mark")?.offsetTop ?? 0) - text.clientHeight / 3;
  }
  [...list.children].find((node) => node.dataset.key === focused)?.focus();
  say("review-status", summary(checked, count, suspects.length));
}

function summary(checked, count, listed) {
  if (!checked) return isWaiting ? "Checking the labels…" : "This needs about twenty labels, in two classes or more.";
  const found = `The model disagrees with ${count ? number(count) : "none"} of ${plural(checked, "label")}`;
  const order = count > listed ? `. These are the ${listed} that it doubts most.` : count ? ", most doubted first." : ".";
  return found + order + (isWaiting ? " Checking again…" : "");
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
    element("div", { class: "text" }, paragraphs(shown, sentence)),
    details(shown),
    actions,
  );

  function offer() {
    node.classList.remove("done");
    fill(
      actions,
      button({ class: "keep", click: () => settle(labels, "Kept ") }, "Keep"),
      button({ class: "change", click: () => settle(rival, "Changed to ") }, "Change to ", names(rival)),
      element("a", { href: `#label?key=${shown.key}` }, "Open, for another label"),
    );
  }

  async function settle(chosen, verb) {
    const { key, serial, marks } = shown;
    const reply = await save("label", { key, serial, labels: chosen, marks, guessed: chosen === rival, reviewed: true });
    node.classList.add("done");
    const undoButton = button({ click: () => undo(reply.status.last.serial) }, "Undo");
    fill(actions, element("span", {}, verb, names(chosen)), undoButton);
    (node.nextElementSibling ?? node).focus();
  }

  async function undo(serial) {
    shown.serial = (await save("undo", { serial })).document.serial;
    offer();
    node.focus();
  }

  offer();
  return node;
}

// With several labels, the doubt is about one of them.
function objection({ labels, rival, belief }) {
  if (!status.multiLabel) return ["The model says ", element("b", {}, names(rival)), `, and gives your label ${chance(belief)}`];
  const missing = rival.filter((label) => !labels.includes(label));
  const spare = labels.filter((label) => !rival.includes(label));
  if (missing.length) return ["The model adds ", element("b", {}, names(missing)), `, at ${chance(1 - belief)}`];
  return ["The model finds no sign of ", element("b", {}, names(spare)), `, and gives it ${chance(belief)}`];
}
