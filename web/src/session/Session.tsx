import type { Session as SessionData } from "@ambient-fleet/sdk";
import { api, slowly, useLive } from "../api";
import { dollars } from "../format";
import { to } from "../links";
import { isActive, reasonFor, sessionState } from "../state";
import { Action } from "../ui/Action";
import { Badge } from "../ui/Badge";
import { LoadedPage } from "../ui/Loaded";
import { Page, Tabs } from "../ui/Page";
import { usePendingApprovals } from "./ApprovalCard";
import { Conversation } from "./Conversation";
import { Details } from "./Details";
import { Files } from "./Files";

export function Session({ id, tab }: { id: string; tab?: string }) {
  const session = useLive("getSession", { path: { session_id: id } }, { refetchInterval: 1000 });
  return <LoadedPage title="Session" query={session}>{(found) => <SessionPage session={found} tab={tab} />}</LoadedPage>;
}

function Controls({ session }: { session: SessionData }) {
  const input = { path: { session_id: session.id } };
  if (session.phase === "Stopping") return null;
  if (!isActive(session.phase)) return <Action run={() => api.startSession(input)}>Resume</Action>;
  return (
    <>
      {session.phase === "Running" && !session.idle_since && <Action run={() => api.interruptSession(input)}>Interrupt</Action>}
      <Action run={() => api.stopSession(input)}>Stop</Action>
    </>
  );
}

function SessionPage({ session, tab }: { session: SessionData; tab?: string }) {
  const { project_id, agent_id = "" } = session;
  const agent = useLive("getAgent", { path: { project_id, agent_id } }, { ...slowly, enabled: agent_id !== "" }).data;
  const approvals = usePendingApprovals(session.id).data?.items ?? [];
  const trail: [string, string][] = [[project_id, to.project(project_id)]];
  if (agent) trail.push([agent.name, to.agent(project_id, agent.id)]);
  const reason = session.phase !== "Running" && reasonFor(session);
  return (
    <Page
      className={tab === "files" || tab === "details" ? "" : "fills"}
      title={session.name}
      trail={trail}
      status={<><span role="status"><Badge>{sessionState(session, approvals.length > 0)}</Badge></span><span className="muted">{dollars(session.cost_usd)}</span></>}
      actions={<Controls session={session} />}
    >
      {reason && <p className={`reason plain ${session.phase === "Failed" ? "problem" : "muted"}`}>{reason}</p>}
      <Tabs
        base={to.session(session.id)}
        current={tab}
        views={{ Conversation: <Conversation session={session} approvals={approvals} />, Files: <Files session={session} />, Details: <Details session={session} /> }}
      />
    </Page>
  );
}
