import { useMutation, type UseMutationResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { queries, reasonOf } from "../api";
import { toast } from "./Toasts";

/** Makes a change, and then reads again whatever is in view. */
export function useChange<T = void>(run: (values: T) => Promise<unknown>, onError?: (error: Error) => void): UseMutationResult<unknown, Error, T> {
  return useMutation({ mutationFn: run, onError, onSettled: () => void queries.invalidateQueries() });
}

export function complain(error: unknown): void {
  toast(reasonOf(error), "bad");
}

interface Props {
  run: () => Promise<unknown>;
  /** A question to ask first. */
  confirm?: string;
  /** What to say afterwards, if the page does not show it. */
  done?: string;
  /** The name of a button that holds only an icon. */
  label?: string;
  className?: string;
  children: ReactNode;
}

/** A button that calls the API, and says why if that fails. */
export function Action({ run, confirm, done, label, className, children }: Props) {
  const change = useChange(async () => {
    await run();
    if (done) toast(done, "good");
  }, complain);
  function press() {
    if (!change.isPending && (!confirm || window.confirm(confirm))) change.mutate();
  }
  return (
    <button type="button" className={className} title={label} aria-label={label} aria-disabled={change.isPending} onClick={press}>
      {children}
    </button>
  );
}

/** A button that deletes something once the user agrees, and then leaves for another page. */
export function Delete({ what, run, then, children = "Delete" }: { what: string; run: Props["run"]; then?: string; children?: ReactNode }) {
  const [, navigate] = useLocation();
  return (
    <Action className="danger" confirm={`Delete ${what}? This cannot be undone.`} run={() => run().then(() => then && navigate(then))}>
      {children}
    </Action>
  );
}
