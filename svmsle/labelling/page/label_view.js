// One document at a time, and the answer to it.

import { Choices } from "./choices.js";
import { badge, heading } from "./documents.js";
import { button, byId, element, fill, moveFocus } from "./dom.js";
import { Draft } from "./draft.js";
import { get, onStatus, save, status } from "./server.js";
import { details, paragraphs } from "./text.js";
import { chance, chips, name, names } from "./words.js";

const choices = new Choices(choose, addClass);
let shown = null;
let draft = null;
// The list that the document was opened from, to go back to when it is answered.
let origin = null;
// While an answer is on its way, keys do nothing: they would label a document that has not been seen.
let isBusy = false;
// What the parts that follow the status were last drawn from.
let drawnFrom = "";

export async function enter(parameters, previous) {
  origin = parameters.has("key") ? (previous ?? "#label") : null;
  isBusy = true;
  try {
    show((await get("document", parameters)).document);
  } finally {
    isBusy = false;
  }
  if (!status.classes.length) choices.beginNaming();
}

export function onKey(key) {
  const actions = {
    a: accept,
    Enter: status.multiLabel ? () => answer(draft.ticks) : accept,
    s: skip,
    f: () => choices.focus(),
    j: () => moveFocus(sentenceNodes(), 1),
    k: () => moveFocus(sentenceNodes(), -1),
  };
  if (key === "u") return undo;
  const label = choices.labelOfKey(key);
  return shown && (label === undefined ? actions[key] : () => choose(label));
}

byId("save").addEventListener("click", () => answer(draft.ticks));
byId("skip").addEventListener("click", skip);
byId("undo").addEventListener("click", undo);

onStatus(() => {
  byId("undo").disabled = !status.last;
  const latest = JSON.stringify([status.classes, status.trainedOn > 0]);
  if (latest !== drawnFrom && shown && !isBusy) {
    showAnswer();
    fetchGuess();
  }
  drawnFrom = latest;
});

function choose(label) {
  if (!shown || isBusy) return;
  if (!status.multiLabel) return answer([label]);
  draft.tick(label);
  showAnswer();
}

// Once the first classes are named, one is added because this document needs it.
async function addClass(label) {
  const add = () => save("classes", { old: "", new: label });
  if (choices.isNaming) return add();
  await whileBusy(add);
  showAnswer();
  choose(status.classes.at(-1).name);
}

function accept() {
  if (!shown.guess) return;
  if (!draft.ticks.length) return answer(shown.guess.labels);
  // Ticks that the user has made are not thrown away.
  for (const label of shown.guess.labels) if (!draft.ticks.includes(label)) choose(label);
}

function answer(labels) {
  const body = {
    labels,
    marks: draft.marksFor(labels),
    guessed: Boolean(shown.guess) && (status.multiLabel || labels[0] === shown.guess.labels[0]),
    reviewed: origin === "#review",
  };
  return moveOn("label", body, ["Saved: ", names(labels)]);
}

function skip() {
  return moveOn("skip", {}, ["Skipped"]);
}

function moveOn(action, body, receipt) {
  return whileBusy(async () => {
    const reply = await save(action, { key: shown.key, serial: shown.serial, ...body });
    fill(byId("saved"), receipt);
    if (origin) {
      shown = null;
      location.hash = origin;
    } else {
      show(reply.document);
    }
  });
}

function undo() {
  if (!status.last) return;
  const { serial, labels } = status.last;
  return whileBusy(async () => {
    show((await save("undo", { serial })).document);
    fill(byId("saved"), "Undone: ", labels ? names(labels) : "the skip");
  });
}

async function whileBusy(task) {
  if (isBusy) return;
  isBusy = true;
  fill(byId("saved"));
  try {
    await task();
  } catch (error) {
    // Show what the document has now, which the user is free to change.
    if (error.isConflict && shown) show((await get("document", { key: shown.key })).document);
    throw error;
  } finally {
    isBusy = false;
  }
}

function show(next) {
  shown = next;
  choices.isNaming = false;
  for (const id of ["document", "hint", "guess", "find-class", "choices", "skip"]) byId(id).hidden = !shown;
  byId("save").hidden = !shown || !status.multiLabel;
  byId("finished").hidden = Boolean(shown);
  if (!shown) return;
  draft = new Draft(shown, status.multiLabel);
  const state = shown.labels ? ["Labelled", chips(shown.labels)] : null;
  const source = shown.isRandom ? badge("Drawn at random") : null;
  byId("document").dataset.key = shown.key;
  fill(byId("document"), heading(shown, source, state), paragraphs(shown, status.language, sentenceNode), details(shown.details));
  // Enter is for the new document, and not for a button that was clicked for the last one.
  byId("document").focus({ preventScroll: true });
  window.scrollTo(0, 0);
  showAnswer();
  fetchGuess();
}

const sentenceNodes = () => [...byId("document").querySelectorAll(".sentence")];

function sentenceNode(sentence, index) {
  function mark() {
    draft.mark(index);
    showAnswer();
  }
  function click() {
    if (getSelection().isCollapsed) mark(); // Selecting some text to copy it is no mark.
  }
  function keydown(event) {
    if (event.key !== " ") return;
    event.preventDefault();
    mark();
  }
  return element("span", { class: "sentence", role: "button", tabindex: index ? -1 : 0, click, keydown }, sentence);
}

// A document that was not suggested comes without its guess, so that it need not wait for one.
async function fetchGuess() {
  const asked = shown;
  if (asked.guess || asked.isRandom || !status.trainedOn) return;
  asked.guess = (await get("guess", { key: asked.key })).guess;
  if (asked === shown) showAnswer();
}

function showAnswer() {
  draft.limitTo(status.classes.map((entry) => entry.name));
  const reasons = Object.entries(shown.guess?.reasons ?? {});
  sentenceNodes().forEach((node, index) => {
    const marks = draft.labelsAt(index);
    const guessed = reasons.filter(([, indexes]) => indexes.includes(index)).map(([label]) => label);
    node.setAttribute("aria-pressed", marks.length > 0);
    node.classList.toggle("svmsle-for", guessed.length > 0);
    node.classList.toggle("svmsle-hue1", guessed.length > 0);
    setData(node, "marks", marks.join(", "));
    setData(node, "tag", status.multiLabel ? guessed.join(", ") : "");
  });
  choices.show(status.multiLabel ? draft.ticks : (shown.labels ?? []));
  fill(byId("save"), element("kbd", {}, "Enter"), draft.ticks.length ? " Save" : " None of these");
  fill(byId("guess"), guessParts());
  const legend = reasons.length ? " The model’s reasons are underlined." : null;
  fill(byId("hint"), shown.sentences.length > 1 ? [hint(), legend] : null);
}

function setData(node, field, value) {
  if (value) node.dataset[field] = value;
  else delete node.dataset[field];
}

function guessParts() {
  const note = (text) => element("span", { class: "note" }, text);
  if (shown.isAskedAgain) return note("You saw a guess for this one. Now it is drawn at random: label it unaided.");
  if (shown.isRandom) return note("No guess: random documents measure the model, so they need your own answer.");
  if (!shown.guess) return note(status.trainedOn ? "No guess for this one." : "Guesses begin after ten labels.");
  const { labels, probability } = shown.guess;
  const title = probability === null ? "Guess" : `Guess, ${chance(probability)} sure`;
  const verb = draft.ticks.length ? " Add" : " Accept";
  return [
    element("div", {}, note(title), element("b", {}, names(labels))),
    button({ id: "accept", class: "primary", click: accept }, element("kbd", {}, "A"), verb),
  ];
}

function hint() {
  if (!status.multiLabel) return "Click the sentence that is your reason, if one stands out. Then give the label.";
  if (!draft.ticks.length) return "Tick a label, and then click the sentence that shows it.";
  const switches = draft.ticks.slice(0, -1).map((label) => {
    function click() {
      draft.activate(label);
      showAnswer();
    }
    return [" ", button({ class: "link", click }, name(label))];
  });
  const others = switches.length ? [" Mark instead for", switches, "."] : null;
  return ["A click marks a sentence for ", element("b", {}, name(draft.active)), ".", others];
}
