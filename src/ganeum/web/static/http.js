// Requests to the app's server, and parsing of its server-sent events.

export const { offlineMessage } = document.body.dataset;

/** Fetch `path`. On failure, throws an Error whose message is localised for display. */
export async function sendRequest(path, options = {}) {
  const url = new URL(path, location.href);
  if (options.method) url.searchParams.set("lang", document.documentElement.lang);
  const response = await fetch(url, options).catch(() => {
    throw new Error(offlineMessage);
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: offlineMessage }));
  throw new Error(error);
}

export function postJson(path, body, signal) {
  const headers = { "content-type": "application/json" };
  return sendRequest(path, { method: "POST", headers, body: JSON.stringify(body), signal });
}

/** Yield [name, data] for each event. EventSource is not used because it cannot send a POST. */
export async function* readEvents(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let buffer = "";
  while (true) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) return;
    const messages = (buffer + value).split("\n\n");
    buffer = messages.pop();
    // When rendering falls behind, only the latest event of each name is yielded.
    const latestEvents = new Map();
    for (const message of messages) {
      if (message.startsWith(":")) continue; // a keep-alive comment
      const [, name, data] = message.match(/^event: (.*)\ndata: (.*)$/s);
      latestEvents.delete(name);
      latestEvents.set(name, data);
    }
    for (const [name, data] of latestEvents) yield [name, JSON.parse(data)];
  }
}
