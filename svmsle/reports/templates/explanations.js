// The page of explanations: whenever its address changes, everything is drawn again from that.

import { button, byId, fill } from "./dom.js";
import { changeView, followAddress } from "./explanations_address.js";
import { drawControls, isRoomy, setUpControls } from "./explanations_controls.js";
import { cards, hasTruth, totals } from "./explanations_data.js";
import { saveAsCsv } from "./explanations_export.js";
import { matching, ordered } from "./explanations_filters.js";
import { drawList, setUpList } from "./explanations_list.js";
import { drawMatrix } from "./explanations_matrix.js";
import { widened } from "./search.js";
import { number, plural } from "./words.js";

let listed = [];

function drawSummary() {
  const unknown = matching({ predicted: "none" }).length;
  const parts = [plural(cards.length, "document"), ...totals, ...(unknown ? [`No label for ${number(unknown)}`] : [])];
  byId("summary").textContent = parts.map((part) => part.replace(/\.?$/, ".")).join(" ");
}

// Words are found whole, so say what that leaves out.
function drawWiderSearch(view) {
  const wider = widened(view.search ?? "");
  const more = wider ? matching({ ...view, search: wider }).length - listed.length : 0;
  const widen = button({ class: "link", click: () => changeView({ search: wider }) }, "Include them");
  fill(byId("within"), `Only inside a longer word: ${plural(more, "more document")}. `, widen);
  byId("within").hidden = more <= 0;
}

function drawView(view) {
  drawControls(view);
  const ofAnyLabel = matching({ ...view, predicted: "", true: "" });
  listed = ordered(matching({ predicted: view.predicted, true: view.true }, ofAnyLabel), byId("order").value, view.search);
  if (hasTruth) drawMatrix(ofAnyLabel, view);
  drawWiderSearch(view);
  drawList(listed, view);
}

drawSummary();
byId("confusion").hidden = !hasTruth;
byId("confusion").open = isRoomy;
byId("export").addEventListener("click", () => saveAsCsv(listed));
setUpControls();
setUpList();
followAddress(drawView);
