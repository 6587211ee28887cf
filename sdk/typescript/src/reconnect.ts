import { AmbientError } from "./error.js";

const firstPauseMs = 50;
const longestPauseMs = 5000;

/** What every resuming stream takes. */
export interface StreamOptions {
  /** Ends the stream, which then throws the signal's reason. */
  signal?: AbortSignal;
  /** Told when the stream is first open, and each time that it is lost or open again. */
  onConnection?: (connected: boolean, error?: AmbientError) => void;
}

/**
 * Yields from one connection after another, for as long as failures are retryable.
 * A connection that ends is opened again: it is the reader who knows when to stop.
 */
export async function* reconnecting<T>(connect: () => Promise<AsyncIterable<T>>, { signal, onConnection }: StreamOptions): AsyncGenerator<T, never> {
  let connected: boolean | undefined;
  const report = (now: boolean, error?: AmbientError): void => {
    if (connected !== now) onConnection?.(now, error);
    connected = now;
  };
  for (let pauseMs = firstPauseMs; ; pauseMs = Math.min(2 * pauseMs, longestPauseMs)) {
    try {
      const connection = await connect();
      report(true);
      for await (const item of connection) {
        pauseMs = firstPauseMs;
        yield item;
      }
      report(false);
    } catch (error) {
      if (!(error instanceof AmbientError && error.retryable)) throw error;
      report(false, error);
    }
    await sleep(pauseMs * (0.5 + Math.random()), signal);
  }
}

async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
  });
  signal?.throwIfAborted();
}
