import { useState } from "react";
import { useSearchParams } from "wouter";
import { slowly, useLive } from "../api";

/** A choice that lives in the address, so that a link or a reload keeps it. Changing it goes back to the first page. */
export function useParameter(name: string): [string, (value: string) => void] {
  const [parameters, setParameters] = useSearchParams();
  function set(value: string) {
    const next = new URLSearchParams(parameters);
    next.delete("page");
    if (value) next.set(name, value);
    else next.delete(name);
    setParameters(next, { replace: true });
  }
  return [parameters.get(name) ?? "", set];
}

/** Sets a parameter to one of some values, each with its label. */
export function Choice({ parameter, label, options }: { parameter: string; label: string; options: [string, string][] }) {
  const [value, set] = useParameter(parameter);
  return (
    <select aria-label={label} value={value} onChange={(event) => { set(event.target.value); }}>
      {options.map(([option, name]) => <option key={option} value={option}>{name}</option>)}
    </select>
  );
}

export function useProjectNames(): string[] {
  return useLive("listProjects", { query: { size: 1000, orderBy: "name", fields: "name" } }, slowly).data?.items.map((project) => project.name) ?? [];
}

export function ProjectChoice() {
  return <Choice parameter="project" label="Project" options={[["", "All projects"], ...useProjectNames().map((name): [string, string] => [name, name])]} />;
}

/** Sets the parameter q. */
export function SearchBox({ label }: { label: string }) {
  const [initial, set] = useParameter("q");
  const [text, setText] = useState(initial);
  return <input type="search" aria-label={label} placeholder={label} value={text} onChange={({ target }) => { setText(target.value); set(target.value); }} />;
}
