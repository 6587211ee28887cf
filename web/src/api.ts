import { Ambient, AmbientError } from "@ambient-fleet/sdk";
import { QueryCache, QueryClient, useQuery, type UseQueryOptions, type UseQueryResult } from "@tanstack/react-query";
import { forgetSignIn, storedSignIn } from "./signin/stored";

export const api = new Ambient({ url: location.origin, token: storedSignIn()?.token });

export type Operation = { [K in keyof Ambient]: Ambient[K] extends (input: never) => Promise<unknown> ? K : never }[keyof Ambient];
export type Input<K extends Operation> = NonNullable<Parameters<Ambient[K]>[0]>;
export type Output<K extends Operation> = Awaited<ReturnType<Ambient[K]>>;

export function statusOf(error: unknown): number | undefined {
  return error instanceof AmbientError ? error.status : undefined;
}

/** Words an error for a person. The server's own reasons name the cause and the remedy. */
export function reasonOf(error: unknown): string {
  const reason = error instanceof AmbientError ? error.reason : error instanceof Error ? error.message : String(error);
  return reason.charAt(0).toUpperCase() + reason.slice(1);
}

export const queries = new QueryClient({
  queryCache: new QueryCache({
    onError(error) {
      if (statusOf(error) === 401) forgetSignIn();
    },
  }),
  defaultOptions: {
    // The next poll is the retry. A server on loopback is there even when the browser says that it is offline.
    queries: { retry: false, refetchInterval: 2000, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

/** Describes a read that is repeated for as long as its page is in view. */
export function live<K extends Operation>(operation: K, input: Input<K>): UseQueryOptions<Output<K>> {
  const call = api[operation] as (input: unknown) => Promise<Output<K>>;
  return { queryKey: [operation, input], queryFn: ({ signal }) => call.call(api, { ...input, signal }) };
}

export function useLive<K extends Operation>(operation: K, input: Input<K>, options?: Partial<UseQueryOptions<Output<K>>>): UseQueryResult<Output<K>> {
  return useQuery({ ...live(operation, input), ...options });
}

/** For what seldom changes, or costs more to read. */
export const slowly = { refetchInterval: 30_000 };

/** Makes a user's text a literal of the search language. */
export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** A search for rows that have the text in any of some fields. */
export function containing(text: string, fields: string[]): string | undefined {
  const pattern = literal(`%${text.replace(/[\\%_]/g, "\\$&")}%`);
  return text ? fields.map((field) => `${field} ilike ${pattern}`).join(" or ") : undefined;
}

export function randomText(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(32)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
