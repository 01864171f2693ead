// Choose the view from the address, and send each key to it.

import * as classes from "./classes_view.js";
import { byId } from "./dom.js";
import "./header.js";
import * as label from "./label_view.js";
import * as progress from "./progress_view.js";
import * as review from "./review_view.js";
import * as search from "./search_view.js";
import { get, isShown } from "./server.js";

const VIEWS = new Map(Object.entries({ label, search, review, progress, classes }));
const VIEW_KEYS = { l: "label", "/": "search", r: "review", p: "progress", c: "classes" };
const MILLISECONDS_BETWEEN_POLLS = 1000;
let view = null;

async function route(previous) {
  const [wanted, query] = location.hash.slice(1).split("?");
  const current = VIEWS.has(wanted) ? wanted : "label";
  view = VIEWS.get(current);
  for (const link of document.querySelectorAll("[data-view]")) {
    byId(`${link.dataset.view}-view`).hidden = link.dataset.view !== current;
    link.ariaCurrent = link.dataset.view === current ? "page" : null;
  }
  await view.enter(new URLSearchParams(query), previous);
}

// The letter or digit of a key, also on a keyboard that has another script or needs Shift for its digits.
function keyOf({ key, code }) {
  if (key === "Enter" || /^[a-z0-9/?]$/i.test(key)) return key.length > 1 ? key : key.toLowerCase();
  return code.match(/^(?:Key|Digit)(.)$/)?.[1].toLowerCase();
}

function actionFor(key) {
  if (key === "?") return () => byId("keys").showModal();
  return view?.onKey?.(key) || (key in VIEW_KEYS && (() => (location.hash = VIEW_KEYS[key])));
}

function onKeyDown(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || byId("keys").open) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const key = keyOf(event);
  const isForControl = key === "Enter" && event.target.matches("a, button:not([role=checkbox])");
  const action = !isForControl && actionFor(key);
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not answer one document after another.
  if (!event.repeat || key === "j" || key === "k") action();
}

async function poll() {
  try {
    await get("status");
  } finally {
    setTimeout(poll, MILLISECONDS_BETWEEN_POLLS);
  }
}

window.addEventListener("unhandledrejection", (event) => isShown(event.reason) && event.preventDefault());
window.addEventListener("hashchange", (event) => route(new URL(event.oldURL).hash || null));
document.addEventListener("keydown", onKeyDown);
byId("help").addEventListener("click", () => byId("keys").showModal());

await poll();
route(null);
