// Building elements. Strings only ever become text nodes, so nothing in a text or a name can be markup.

export const byId = (id) => document.getElementById(id);

// A function among the attributes is a listener. A null attribute or child is left out.
export function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function drawing(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== null) node.setAttribute(name, value);
  }
  fill(node, ...children);
  return node;
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child !== null));
}

export function button(attributes, ...children) {
  return element("button", { type: "button", ...attributes }, ...children);
}

// Show a message in an element, or hide the element if there is none.
export function say(id, message) {
  if (byId(id).textContent !== (message ?? "")) byId(id).textContent = message ?? "";
  byId(id).hidden = !message;
}

// Move the focus by a step among some elements, of which one may hold it.
export function moveFocus(nodes, step) {
  const place = nodes.findIndex((node) => node.contains(document.activeElement));
  const next = place < 0 ? nodes.at(step > 0 ? 0 : -1) : nodes[place + step];
  next?.focus();
}
