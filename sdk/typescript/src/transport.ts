import type { Error as ErrorBody } from "../../../gen/typescript/types.gen.js";
import { AmbientError, connectionError } from "./error.js";
import { frames } from "./sse.js";
import { decode, type Encoded } from "./wire.js";

const basePath = "/api/ambient/v1";

/** Which server to call, and as whom. */
export interface Config {
  /** Like http://127.0.0.1:8000. */
  url: string;
  /** A function is asked before each request and each reconnection. Public operations need no token. */
  token?: string | (() => string | undefined | Promise<string | undefined>);
}

/** How one operation travels. */
export interface Route {
  method: string;
  path: string;
  /** The body is bytes, not JSON. */
  upload?: true;
  returns: "nothing" | "json" | "blob" | "jsonOrBlob" | "events";
  encoded?: Encoded;
}

/** A list is sent with commas between its items. */
type Values = Record<string, string | number | boolean | string[] | undefined>;

/** An operation's argument. */
export type Input<Data = { path?: Values; query?: Values; headers?: Values; body?: unknown }> = Omit<Data, "url"> & { signal?: AbortSignal };

/** Sends requests to one server, and turns every failure into an AmbientError. */
export class Transport {
  readonly #base: string;
  readonly #token: Config["token"];

  constructor({ url, token }: Config) {
    if (!/^https?:\/\/[^@?#]+$/.test(url) || !URL.canParse(url)) {
      throw new TypeError("url is not a server's URL: write it like http://127.0.0.1:8000");
    }
    this.#base = url.replace(/\/+$/, "") + basePath;
    this.#token = token;
  }

  async call(route: Route, input: Input = {}): Promise<unknown> {
    const response = await this.#send(route, input);
    const whole = <T>(body: Promise<T>): Promise<T> =>
      body.catch((cause: unknown) => Promise.reject(connectionError(this.#base, cause, input.signal)));
    const type = response.headers.get("Content-Type") ?? "";

    if (route.returns === "events") {
      if (type.startsWith("text/event-stream")) return frames(response, input.signal);
      await response.body?.cancel();
      throw this.#refusal(response);
    }
    if (route.returns === "blob" || (route.returns === "jsonOrBlob" && !type.startsWith("application/json"))) {
      return whole(response.blob());
    }
    const text = await whole(response.text());
    if (route.returns === "nothing") return undefined;
    if (!type.startsWith("application/json")) throw this.#refusal(response);
    return decode(JSON.parse(text), route.encoded);
  }

  async #send(route: Route, { path = {}, query, headers, body, signal }: Input): Promise<Response> {
    const url = new URL(this.#base + route.path.replace(/\{(\w+)\}/g, (_, name: string) => segment(name, path[name])));
    url.search = new URLSearchParams(given(query)).toString();

    const sent = new Headers(given(headers));
    if (route.returns === "json") sent.set("Accept", "application/json");
    if (route.returns === "events") sent.set("Accept", "text/event-stream");
    if (body !== undefined) sent.set("Content-Type", route.upload ? "application/octet-stream" : "application/json");
    const token = typeof this.#token === "function" ? await this.#token() : this.#token;
    if (token) sent.set("Authorization", bearer(token));

    const response = await fetch(url, {
      method: route.method,
      headers: sent,
      body: route.upload ? (body as Blob) : JSON.stringify(body),
      signal,
      // The API never redirects, and following one would hand the request to another host.
      redirect: "manual",
    }).catch((cause: unknown) => Promise.reject(connectionError(this.#base, cause, signal)));
    if (response.ok) return response;
    throw this.#refusal(response, (await response.json().catch(() => null)) as Partial<ErrorBody> | null);
  }

  #refusal({ status }: Response, body?: Partial<ErrorBody> | null): AmbientError {
    const reason = body?.reason || `${new URL(this.#base).host} answered ${status}, and not as an Ambient server does`;
    return new AmbientError(status, reason, body?.operation_id);
  }
}

/** A URL drops empty and dotted segments however they are escaped, which would call another operation. */
function segment(name: string, value: Values[string]): string {
  const text = String(value ?? "");
  if (/^\.{0,2}$/.test(text)) throw new TypeError(`path.${name} is ${JSON.stringify(text)}: give a name or an id`);
  return encodeURIComponent(text);
}

/** Checks the token here because the error that Headers throws would quote it. */
function bearer(token: string): string {
  if (!/^[!-~]+$/.test(token.trim())) throw new TypeError("the token holds characters that no token has: copy it again");
  return `Bearer ${token.trim()}`;
}

function given(values: Values = {}): [string, string][] {
  return Object.entries(values).flatMap(([name, value]): [string, string][] => (value === undefined ? [] : [[name, String(value)]]));
}
