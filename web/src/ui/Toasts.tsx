import { X } from "lucide-react";
import { useSyncExternalStore } from "react";

interface Toast {
  text: string;
  tone: "good" | "bad";
}

let shown: Toast | undefined;
const listeners = new Set<() => void>();

function show(next: Toast | undefined): void {
  shown = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Tells how an action went. Bad news stays until it is dismissed. */
export function toast(text: string, tone: Toast["tone"]): void {
  const next = { text, tone };
  show(next);
  setTimeout(() => {
    if (shown === next && tone === "good") show(undefined);
  }, 4000);
}

export function Toasts() {
  const current = useSyncExternalStore(subscribe, () => shown);
  return (
    <div className="toasts" role="alert">
      {current && (
        <div className={`toast ${current.tone}`}>
          <span>{current.text}</span>
          <button className="icon" aria-label="Dismiss" onClick={() => { show(undefined); }}><X /></button>
        </div>
      )}
    </div>
  );
}
