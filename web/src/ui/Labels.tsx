import type { StringMap } from "@ambient-fleet/sdk";
import type { ReactNode } from "react";

/** An object's labels, or nothing if it has none. */
export function labelsOf({ labels }: { labels?: StringMap }): ReactNode {
  const pairs = Object.entries(labels ?? {});
  return pairs.length > 0 && <span className="chips">{pairs.map(([key, value]) => <code key={key}>{key}={value}</code>)}</span>;
}
