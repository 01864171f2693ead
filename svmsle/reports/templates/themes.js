"use strict";
// A theme's documents are drawn when it is opened, a few at a time, since all of them would slow the page.
const FIRST = 3;
const MORE = 20;
const { marks, texts } = JSON.parse(document.getElementById("documents").textContent);

function element(tag, properties = {}) {
  return Object.assign(document.createElement(tag), properties);
}

function article([number, marked]) {
  const { id, language, sentences, paragraphs } = texts[number];
  const shown = element("article", { className: "svmsle" });
  shown.appendChild(element("header")).append(element("bdi", { className: "svmsle-id", textContent: id }));
  sentences.forEach((sentence, index) => {
    if (index === 0 || paragraphs.includes(index)) shown.append(element("p", { dir: "auto", lang: language }));
    const mark = marked.includes(index) && element("mark", { className: "svmsle-for", textContent: sentence });
    shown.lastChild.append(mark || sentence, " ");
  });
  return shown;
}

for (const list of document.querySelectorAll("[data-theme]")) {
  const listed = marks[list.dataset.theme];
  const [button, status] = list.nextElementSibling.children;
  const show = (count) => {
    list.append(...listed.slice(list.children.length, list.children.length + count).map(article));
    const shown = list.children.length;
    const total = Number(list.dataset.count);
    button.hidden = shown === listed.length;
    status.textContent = `${shown.toLocaleString("en")} of ${total.toLocaleString("en")} documents, the most typical first.`;
    if (button.hidden && shown < total) status.append(" A table from --by-document lists them all.");
  };
  list.closest("details").addEventListener("toggle", () => list.children.length || show(FIRST));
  button.addEventListener("click", () => show(MORE));
}
