// Add, rename and remove classes.

import { button, byId, element, fill } from "./dom.js";
import { save, status } from "./server.js";
import { number } from "./words.js";

const adding = byId("add-class");

adding.addEventListener("submit", async (event) => {
  event.preventDefault();
  await change("", adding.elements.name.value);
  adding.reset();
});

export function enter() {
  fill(byId("class-list"), status.classes.map(row));
}

async function change(old, next) {
  try {
    await save("classes", { old, new: next });
  } catch (error) {
    if (error.isConflict) enter();
    throw error;
  }
  enter();
}

function row({ name, count }, place) {
  const rename = element("button", { disabled: "" }, "Rename");
  const input = () => (rename.disabled = box.value === name);
  const box = element("input", { type: "text", dir: "auto", value: name, "aria-label": "Name", required: "", input });
  async function submit(event) {
    event.preventDefault();
    await change(name, box.value);
    byId("class-list").children[place].querySelector("input").focus();
  }
  return element(
    "form",
    { class: "row", submit },
    box,
    element("span", { class: "note", title: "Documents with this label" }, number(count)),
    rename,
    button({ disabled: count ? "" : null, click: () => change(name, "") }, "Remove"),
  );
}
