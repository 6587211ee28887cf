import { connectionError } from "./error.js";

/** The server pings every 30 seconds, so a stream that is silent for this long is dead. */
const maxSilenceMs = 75_000;

/** Yields the JSON of each data line of a stream of server-sent events. A line that was cut short is dropped. */
export async function* frames<T>(response: Response, signal?: AbortSignal): AsyncGenerator<T, void> {
  if (!response.body) return;
  const reader = response.body.getReader();
  const close = (): Promise<void> => reader.cancel().catch(() => undefined);
  const decoder = new TextDecoder();
  try {
    for (let partial = ""; ; ) {
      const watchdog = setTimeout(close, maxSilenceMs);
      const chunk = await reader
        .read()
        .catch((cause: unknown) => Promise.reject(connectionError(response.url, cause, signal)))
        .finally(() => clearTimeout(watchdog));
      if (chunk.done) return;
      const lines = decoder.decode(chunk.value, { stream: true }).split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      for (const line of lines) {
        signal?.throwIfAborted();
        if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length)) as T;
      }
    }
  } finally {
    await close();
  }
}
