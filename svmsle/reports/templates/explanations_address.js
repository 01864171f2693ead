// The view is whatever the address says after its #, so it can be shared, reloaded and gone back to.

let redraw = () => {};
// The box that is being typed in. All its keystrokes are one step of the history.
let typedIn = null;

export const currentView = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function followAddress(draw) {
  redraw = () => draw(currentView());
  addEventListener("hashchange", () => {
    typedIn = null;
    redraw();
  });
  redraw();
}

// An empty value takes its key out. Any change leads back to the first page, unless it names another.
export function changeView(changes, box = null) {
  const entries = Object.entries({ ...currentView(), page: "", ...changes }).filter(([, value]) => value !== "");
  const query = String(new URLSearchParams(entries)).replaceAll("%3A", ":");
  if (query !== location.hash.slice(1)) {
    history[box && box === typedIn ? "replaceState" : "pushState"](null, "", `#${query}`);
    typedIn = box;
  }
  redraw();
}
