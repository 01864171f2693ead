// Requests to the server. Most replies bring the latest status, which is passed on to whoever listens.

import { byId, say } from "./dom.js";

const MILLISECONDS_TO_WAIT = 40000;
const listeners = [];
// A change that got no reply may have been saved. Sent again under the same id, it cannot count twice.
let unanswered = { content: null, id: null };

export let status = null;

class Silence extends Error {}

export class Refusal extends Error {
  constructor(message, code) {
    super(message);
    this.isConflict = code === 409;
  }
}

// A request that failed has been shown already, so whoever made it need not catch the error.
export const isShown = (error) => error instanceof Refusal || error instanceof Silence;

export function onStatus(listener) {
  listeners.push(listener);
}

// Calls the listener whenever the labels have been checked again while the view with this id is open.
export function onChecked(id, listener) {
  let wasChecking = false;
  onStatus(({ isChecking }) => {
    const hasEnded = wasChecking && !isChecking;
    wasChecking = isChecking;
    if (hasEnded && !byId(id).hidden) listener();
  });
}

export function get(name, parameters = {}) {
  return call(`api/${name}?${new URLSearchParams(parameters)}`, {});
}

export function post(name, body) {
  const headers = { "Content-Type": "application/json" };
  return call(`api/${name}`, { method: "POST", headers, body: JSON.stringify(body) });
}

// Resolves once the change is on disk. If it fails, that is shown until another one succeeds.
export async function save(name, body) {
  const content = JSON.stringify([name, body]);
  if (unanswered.content !== content) unanswered = { content, id: crypto.randomUUID() };
  try {
    const reply = await post(name, { ...body, request: unanswered.id });
    unanswered = { content: null, id: null };
    say("failure", null);
    return reply;
  } catch (error) {
    const isRefusal = error instanceof Refusal;
    say("failure", isRefusal ? `Not saved: ${error.message}.` : "Not saved, as far as this page can tell. Try again.");
    throw error;
  }
}

async function call(address, options) {
  let response, reply;
  try {
    response = await fetch(address, { ...options, signal: AbortSignal.timeout(MILLISECONDS_TO_WAIT) });
    reply = await response.json();
  } catch (error) {
    byId("offline").hidden = false;
    throw new Silence(error.message);
  }
  // A later run on the same port has another token.
  byId("offline").hidden = response.status !== 403;
  if (!response.ok) throw new Refusal(reply.error.replace(/\.$/, ""), response.status);
  // Replies can overtake one another.
  if (reply.status && reply.status.serial >= (status?.serial ?? 0)) publish(reply.status);
  return reply;
}

function publish(latest) {
  status = latest;
  for (const listener of listeners) listener(latest);
}
