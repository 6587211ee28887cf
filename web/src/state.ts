import type { HomeAgent, Session } from "@ambient-fleet/sdk";

const waits: Record<string, string> = { approval: "Needs approval", budget: "Over budget", queue: "Queued" };

/** What a session is doing, in a word or two. It asks if one of its approvals is pending. */
export function sessionState(session: Session, asks = false): string {
  if (asks) return "Needs approval";
  if (session.asleep) return "Asleep";
  return stateOf(session.phase, session.waiting_for, !session.idle_since);
}

export function agentState(agent: HomeAgent, asks: boolean): string {
  return asks ? "Needs approval" : stateOf(agent.session_phase ?? "Not started", agent.waiting_for, agent.working);
}

function stateOf(phase: string, waitingFor = "", working = false): string {
  if (phase === "Running") return working ? "Working" : "Idle";
  return waits[waitingFor] ?? phase;
}

/** Whether a session in this phase has a runner or is about to get one. */
export function isActive(phase: string | undefined): boolean {
  return phase === "Pending" || phase === "Creating" || phase === "Running";
}

/** The newest explanation of a session's state. */
export function reasonFor(session: Session): string | undefined {
  return session.conditions?.find((condition) => condition.type === "Ready")?.message;
}
