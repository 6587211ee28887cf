import { useEffect, type ReactNode } from "react";
import { Link } from "wouter";
import { usePendingApprovals } from "../session/ApprovalCard";

interface Props {
  title: string;
  /** The pages above this one, as name and address. */
  trail?: [string, string][];
  status?: ReactNode;
  actions?: ReactNode;
  className?: string;
  children: ReactNode;
}

export function Page({ title, trail, status, actions, className = "", children }: Props) {
  const waiting = usePendingApprovals().data?.total;
  useEffect(() => {
    document.title = `${waiting ? `(${String(waiting)}) ` : ""}${title} · Ambient`;
  }, [title, waiting]);
  return (
    <div className={`page ${className}`}>
      <div className="page-head">
        {trail && <nav className="trail" aria-label="Above this page">{trail.map(([name, href]) => <Link key={href} href={href}>{name}</Link>)}</nav>}
        <div className="heading">
          <h1>{title}</h1>
          {status}
          <div className="actions">{actions}</div>
        </div>
      </div>
      {children}
    </div>
  );
}

export function Section({ title, actions, children }: { title: ReactNode; actions?: ReactNode; children: ReactNode }) {
  return (
    <section>
      <div className="heading">
        <h2>{title}</h2>
        <div className="actions">{actions}</div>
      </div>
      {children}
    </section>
  );
}

/** The views of one object, each at an address of its own. The first is at the object's. */
export function Tabs({ base, current, views }: { base: string; current: string | undefined; views: Record<string, ReactNode> }) {
  const names = Object.keys(views);
  const shown = names.find((name) => name.toLowerCase() === current) ?? names[0] ?? "";
  return (
    <>
      <nav className="tabs" aria-label="Views">
        {names.map((name, index) => (
          <Link key={name} href={index ? `${base}/${name.toLowerCase()}` : base} aria-current={name === shown ? "page" : undefined}>{name}</Link>
        ))}
      </nav>
      <div key={shown} className="view">{views[shown]}</div>
    </>
  );
}
