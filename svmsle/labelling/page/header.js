// The line of counts, and the notices that stand above every view.

import { byId, element, fill, say } from "./dom.js";
import { onStatus } from "./server.js";
import { interval, number, percent } from "./words.js";

// The notes are numbered anew for each run, and each run has its own path.
const DISMISSED = `notes ${location.pathname}`;
let notes = [];

onStatus((status) => {
  document.title = `${status.file} · svmsle label`;
  say("summary", summary(status).join(" · "));
  say(
    "file-problem",
    status.fileProblem &&
      `Your answers are safe in the journal, but ${status.file} is out of date. ${status.fileProblem}`,
  );
  say("model-problem", status.modelProblem && `You can go on labelling, but the model failed: ${status.modelProblem}`);
  if (status.notes.length !== notes.length) {
    notes = status.notes;
    showNotes();
  }
});

byId("notes").querySelector("button").addEventListener("click", () => {
  sessionStorage.setItem(DISMISSED, notes.length);
  showNotes();
});

function summary({ labelled, total, score, encoded, modelProblem }) {
  const parts = [`${number(labelled)} of ${number(total)} labelled`];
  if (score) parts.push(`${score.name} ${percent(score.estimate[0])} (${interval(score.estimate)})`);
  if (encoded !== null && encoded < total && !modelProblem) {
    parts.push(`Encoder has read ${Math.floor((100 * encoded) / total)}%`);
  }
  return parts;
}

function showNotes() {
  const unread = notes.slice(Number(sessionStorage.getItem(DISMISSED)));
  fill(byId("notes").querySelector("ul"), unread.map((note) => element("li", {}, `Note: ${note}.`)));
  byId("notes").hidden = !unread.length;
}
