import { AmbientError } from "@ambient-fleet/sdk";
import { Bot, BookOpen, ChartColumn, GitBranch, KeyRound, LogOut, MessagesSquare, ScrollText, SunMoon } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { api, useLive } from "./api";
import { forgetSignIn, storedSignIn } from "./signin/stored";
import { switchTheme } from "./theme";
import { Action } from "./ui/Action";
import { Boundary } from "./ui/Boundary";
import { Empty } from "./ui/Empty";
import { Toasts } from "./ui/Toasts";
import { usePendingApprovals } from "./session/ApprovalCard";

const sections = [
  { href: "/", name: "Fleet", key: "f", Icon: Bot, under: /^\/(projects|$)/ },
  { href: "/sessions", name: "Sessions", key: "s", Icon: MessagesSquare },
  { href: "/applications", name: "Applications", key: "a", Icon: GitBranch },
  { href: "/credentials", name: "Credentials", key: "c", Icon: KeyRound },
  { href: "/spend", name: "Spend", key: "p", Icon: ChartColumn },
  { href: "/audit", name: "Audit log", key: "l", Icon: ScrollText },
  { href: "/api", name: "API", key: "i", Icon: BookOpen },
];

/** G and then a section's letter goes there. */
function useShortcuts(): void {
  const [, navigate] = useLocation();
  useEffect(() => {
    let previous = "";
    function onKey(event: KeyboardEvent) {
      const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
      const key = typing || event.ctrlKey || event.metaKey || event.altKey ? "" : event.key;
      const section = previous === "g" && sections.find((each) => each.key === key);
      if (section) navigate(section.href);
      previous = key;
    }
    addEventListener("keydown", onKey);
    return () => {
      removeEventListener("keydown", onKey);
    };
  }, [navigate]);
}

async function signOut(): Promise<void> {
  await api.deleteAPIToken({ path: { token_id: storedSignIn()?.id ?? "" } });
  sessionStorage.clear(); // unsent messages, which are kept when a sign-in only expires
  forgetSignIn();
}

/** What surrounds every page. */
export function Shell({ children }: { children: ReactNode }) {
  const [path] = useLocation();
  const me = useLive("whoami", {}, { refetchInterval: 60_000 }).data;
  const approvals = usePendingApprovals();
  const waiting = approvals.data?.total ?? 0;
  const unreachable = approvals.error instanceof AmbientError && approvals.error.retryable;
  useShortcuts();
  return (
    <div className="shell">
      <a className="skip" href="#page">Skip to the page</a>
      <header className="sidebar">
        <Link className="brand" href="/"><span className="logo" />Ambient</Link>
        <nav aria-label="Sections">
          {sections.map(({ href, name, key, Icon, under }) => (
            <Link key={href} href={href} title={`G, then ${key.toUpperCase()}`} aria-current={(under?.test(path) ?? path.startsWith(href)) ? "page" : undefined}>
              <Icon />
              <span className="name">{name}</span>
              {href === "/" && waiting > 0 && <span className="count" title="Approvals that wait">{waiting}</span>}
            </Link>
          ))}
        </nav>
        <div className="account">
          <span className="clip">{me?.username}</span>
          <button className="icon" title="Switch between light and dark" aria-label="Switch between light and dark" onClick={switchTheme}><SunMoon /></button>
          <Action className="icon" label="Sign out" run={signOut}><LogOut /></Action>
        </div>
      </header>
      <main id="page" tabIndex={-1}>
        {unreachable && <p className="banner" role="status">The server does not answer. What you see may be old; the console keeps trying.</p>}
        <Boundary key={path.split("/", 3).join("/")} fallback={<Empty title="This page failed to draw">Reload it. Nothing was changed.</Empty>}>{children}</Boundary>
      </main>
      <Toasts />
    </div>
  );
}
