// Requests to the unscatter process that serves this page.

import { tell } from "./dom.js";

/** POSTs `body` if there is one. Throws the server's own words if it refuses. */
export async function ask(path, query = {}, body = undefined) {
  const method = body === undefined ? "GET" : "POST";
  const reply = await fetch(`${path}?${new URLSearchParams(query)}`, { method, body });
  if (!reply.ok) throw new Error(await reply.text() || reply.statusText);
  return reply;
}

export const askJson = async (...request) => (await ask(...request)).json();
export const askBytes = async (...request) => (await ask(...request)).arrayBuffer();

/**
 * Wraps work that brings the page up to date. However often it is wanted while it runs, it runs
 * once more afterwards, so a dragged slider or a fast camera never builds a queue. It is given a
 * function that says whether that has happened.
 */
export function coalesced(work) {
  let running = null;
  let isWanted = false;
  const run = async () => {
    while (isWanted) {
      isWanted = false;
      await work(() => isWanted).catch((error) => isWanted || tell(error.message));
    }
    running = null;
  };
  return () => {
    isWanted = true;
    return running ??= run();
  };
}
