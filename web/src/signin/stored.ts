/** The API token that this browser signed in for. */
export interface SignIn {
  id: string;
  token: string;
}

const key = "ambient.sign-in";

export function storedSignIn(): SignIn | undefined {
  const stored = localStorage.getItem(key);
  return stored ? (JSON.parse(stored) as SignIn) : undefined;
}

/** Loads a page afresh as the new user. */
export function storeSignIn(signIn: SignIn, page: string): void {
  localStorage.setItem(key, JSON.stringify(signIn));
  location.replace(page);
}

const loadedWith = localStorage.getItem(key);

/** Reloads, so that nothing of the user's stays in memory. A newer sign-in of another tab is kept. */
export function forgetSignIn(): void {
  if (localStorage.getItem(key) === loadedWith) localStorage.removeItem(key);
  location.reload();
}
