import type { Project } from "@ambient-fleet/sdk";
import { useQueries } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { live, useLive } from "../api";
import { to } from "../links";
import { ApprovalCard, usePendingApprovals } from "../session/ApprovalCard";
import { reasonFor } from "../state";
import { Badge } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { Paged } from "../ui/Listing";
import { Page, Section } from "../ui/Page";
import { NewAgent } from "./AgentForms";
import { Agents } from "./Agents";
import { NewProject } from "./ProjectForms";

export function Fleet() {
  return (
    <Page title="Fleet" actions={<NewProject />}>
      <Paged
        of="listProjects"
        input={{ query: { orderBy: "name" } }}
        size={20}
        empty={
          <Empty title="No projects yet" action={<NewProject primary />}>
            A project holds a team’s agents. Create one here, or apply a whole fleet with <code>acpctl apply -k FOLDER</code>.
          </Empty>
        }
      >
        {(projects) => (
          <>
            <Attention projects={projects} />
            {projects.map(({ name, display_name }) => (
              <Section key={name} title={<Link href={to.project(name)}>{display_name || name}</Link>} actions={<NewAgent project={name} />}>
                <Agents project={name} />
              </Section>
            ))}
          </>
        )}
      </Paged>
    </Page>
  );
}

/** Whatever will not go on without a person. */
function Attention({ projects }: { projects: Project[] }) {
  const approvals = usePendingApprovals().data?.items ?? [];
  const homes = useQueries({ queries: projects.map(({ name }) => live("getProjectHome", { path: { project_id: name } })) });
  const agents = homes.flatMap(({ data }) => data?.agents.map((agent) => ({ ...agent, project: data.project_id })) ?? []);
  const nameOf = (project: string, agentId = "") => `${project}/${agents.find((agent) => agent.agent_id === agentId)?.agent_name ?? "session"}`;
  const capped = useLive("listSessions", { query: { phase: ["Pending"], search: "waiting_for = 'budget'" } }).data?.items ?? [];
  const failed = agents.filter((agent) => agent.session_phase === "Failed");
  const applications = useLive("listApplications", { query: { search: "operation_phase = 'Failed'" } }).data?.items ?? [];
  if (approvals.length + capped.length + failed.length + applications.length === 0) return null;
  return (
    <Section title="Needs you">
      <div className="stack">
        {approvals.map((approval) => (
          <ApprovalCard key={approval.id} approval={approval} who={<Link href={to.session(approval.session_id)}>{nameOf(approval.project_id, approval.agent_id)}</Link>} />
        ))}
        {capped.map((session) => <Trouble key={session.id} state="Over budget" name={nameOf(session.project_id, session.agent_id)} href={to.session(session.id)}>{reasonFor(session)}</Trouble>)}
        {failed.map(({ project, agent_id, session_id = "" }) => (
          <Trouble key={agent_id} state="Failed" name={nameOf(project, agent_id)} href={to.session(session_id)}><Reason sessionId={session_id} /></Trouble>
        ))}
        {applications.map(({ id, name, operation_message }) => <Trouble key={id} state="Failed" name={`Sync of ${name}`} href={to.application(id)}>{operation_message}</Trouble>)}
      </div>
    </Section>
  );
}

function Trouble({ state, name, href, children }: { state: string; name: string; href: string; children: ReactNode }) {
  return (
    <div className="card trouble">
      <Badge>{state}</Badge>
      <Link href={href}>{name}</Link>
      <span className="muted">{children}</span>
    </div>
  );
}

function Reason({ sessionId }: { sessionId: string }) {
  const session = useLive("getSession", { path: { session_id: sessionId } }, { refetchInterval: false }).data;
  return session && reasonFor(session);
}
