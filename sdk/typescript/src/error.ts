/** A request that the server refused, or that got no whole answer. */
export class AmbientError extends Error {
  override readonly name = "AmbientError";

  constructor(
    /** The HTTP status, or zero if there was no whole answer. */
    readonly status: number,
    /** The cause and the remedy, for a person. */
    readonly reason: string,
    /** Finds the request in the server's log. */
    readonly operationId?: string,
    options?: ErrorOptions,
  ) {
    super(reason, options);
  }

  /** Whether the same request might succeed later: it got no answer, or the server failed or was busy. */
  get retryable(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** What to throw when a connection fails: the signal's own reason if the caller gave up. */
export function connectionError(url: string, cause: unknown, signal?: AbortSignal): unknown {
  if (signal?.aborted) return signal.reason;
  return new AmbientError(0, `the connection to ${new URL(url).host} failed: check that the server runs and can be reached`, undefined, { cause });
}
