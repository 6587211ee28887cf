import type { AuthConfig, SignIn } from "@ambient-fleet/sdk";
import { api, randomText } from "../api";
import { storeSignIn } from "./stored";

/** What a tab keeps while it is at the issuer. */
interface Attempt {
  state: string;
  verifier: string;
  page: string;
}

const attemptKey = "ambient.attempt";
const loginPage = "/ui/login";

/** Leaves for the issuer's page, with PKCE. */
export async function goToIssuer(config: AuthConfig): Promise<void> {
  if (!config.authorization_endpoint) throw new Error("the server cannot reach its OIDC issuer: try again, or ask its operator");
  if (!isSecureContext) throw new Error("single sign-on needs HTTPS: open the console at an https:// address");
  const page = location.pathname === loginPage ? "/ui/" : location.pathname + location.search;
  const attempt: Attempt = { state: randomText(), verifier: randomText(), page };
  sessionStorage.setItem(attemptKey, JSON.stringify(attempt));
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(attempt.verifier)));
  const target = new URL(config.authorization_endpoint);
  const parameters = {
    response_type: "code",
    client_id: config.client_id ?? "",
    redirect_uri: location.origin + loginPage,
    scope: "openid profile email",
    state: attempt.state,
    code_challenge: btoa(String.fromCharCode(...digest)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", ""),
    code_challenge_method: "S256",
  };
  for (const [name, value] of Object.entries(parameters)) target.searchParams.set(name, value);
  location.assign(target);
}

/** Signs in with what the address holds, if it is a sign-in link or the issuer's answer. */
export function arrive(): Promise<void> | undefined {
  if (location.pathname !== loginPage) return undefined;
  const link = new URLSearchParams(location.hash.slice(1)).get("code");
  const answer = new URLSearchParams(location.search);
  history.replaceState(null, "", loginPage);
  if (link) return redeem({ code: link }, "/ui/");
  return answer.has("state") ? returnFromIssuer(answer) : undefined;
}

async function returnFromIssuer(answer: URLSearchParams): Promise<void> {
  const attempt = JSON.parse(sessionStorage.getItem(attemptKey) ?? "null") as Attempt | null;
  sessionStorage.removeItem(attemptKey);
  if (attempt?.state !== answer.get("state")) throw new Error("this sign-in did not begin in this tab: sign in again");
  const code = answer.get("code");
  if (!code) throw new Error(`the issuer did not sign you in (${answer.get("error") ?? "no reason given"}): try again`);
  await redeem({ code, code_verifier: attempt.verifier, redirect_uri: location.origin + loginPage }, attempt.page);
}

async function redeem(body: SignIn, page: string): Promise<void> {
  const issued = await api.signIn({ body });
  storeSignIn({ id: issued.api_token.id, token: issued.token }, page);
}
