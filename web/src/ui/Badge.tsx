const tones: Record<string, string[]> = {
  busy: ["working", "pending", "creating", "stopping", "running", "progressing"],
  good: ["idle", "completed", "synced", "healthy", "succeeded", "fired", "allowed", "approved", "active", "true"],
  warn: ["needs approval", "over budget", "queued", "outofsync", "missed", "unread", "held", "conflict"],
  bad: ["failed", "degraded", "denied", "forbidden"],
};

/** A state, in the colour that it has everywhere. */
export function Badge({ children: state }: { children: string }) {
  const tone = Object.keys(tones).find((name) => tones[name]?.includes(state.toLowerCase())) ?? "";
  return <span className={`badge ${tone}`}>{state === "OutOfSync" ? "Out of sync" : state}</span>;
}
