import { useEffect, useState } from "react";
import { reasonOf, useLive } from "../api";
import { arrive, goToIssuer } from "./flows";
import { storedSignIn } from "./stored";

// A code works once, so this happens once a load and not in a render.
const arrival = arrive()?.catch((failure: unknown) => failure);

export function Login() {
  const config = useLive("getAuthConfig", {}, { refetchInterval: 10_000 });
  const [failure, setFailure] = useState<unknown>();
  useEffect(() => {
    void arrival?.then(setFailure);
    // A link that is pasted here changes only the fragment, which loads nothing by itself.
    const reload = () => {
      location.reload();
    };
    addEventListener("hashchange", reload);
    return () => {
      removeEventListener("hashchange", reload);
    };
  }, []);
  const problem = failure ?? config.error;
  return (
    <main className="login">
      <div className="card">
        <h1 className="brand"><span className="logo" />Ambient</h1>
        {arrival && !failure ? (
          <p role="status">Signing you in…</p>
        ) : (
          <>
            {problem != null && <p className="problem" role="alert">{reasonOf(problem)}</p>}
            {storedSignIn() && <a className="button primary" href="/ui/">Go on, as you are signed in already</a>}
            {config.data?.client_id && (
              <button className="primary" onClick={() => void goToIssuer(config.data).catch(setFailure)}>Sign in with single sign-on</button>
            )}
            <p className="muted">{config.data?.client_id ? "Or run" : "To sign in, run"} this where acpctl is logged in, and open the link that it prints:</p>
            <pre>acpctl console</pre>
          </>
        )}
      </div>
    </main>
  );
}
