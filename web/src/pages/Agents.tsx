import { Link } from "wouter";
import { useLive } from "../api";
import { dollars } from "../format";
import { to } from "../links";
import { usePendingApprovals } from "../session/ApprovalCard";
import { agentState, isActive } from "../state";
import { Badge } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Table } from "../ui/Table";
import { Time } from "../ui/Time";
import { StartOrWatch } from "./AgentForms";

/** What each of a project's agents is doing. */
export function Agents({ project }: { project: string }) {
  const home = useLive("getProjectHome", { path: { project_id: project } });
  const asking = new Set(usePendingApprovals().data?.items.map((approval) => approval.agent_id));
  return (
    <Loaded query={home}>
      {({ agents }) => agents.length === 0 ? <Empty title="No agents yet">Choose “New agent”, say who it is, and start it with a task.</Empty> : (
        <Table
          className="agents"
          rows={agents}
          keyOf={(agent) => agent.agent_id}
          columns={{
            Agent: (agent) => <><Link href={to.agent(project, agent.agent_id)}>{agent.agent_name}</Link><small>{agent.summary}</small></>,
            State: (agent) => <Badge>{agentState(agent, asking.has(agent.agent_id))}</Badge>,
            Inbox: (agent) => agent.inbox_unread_count > 0 && <Link href={`${to.agent(project, agent.agent_id)}/inbox`}>{agent.inbox_unread_count} unread</Link>,
            "Spent today": (agent) => agent.cost_today_usd !== undefined && dollars(agent.cost_today_usd),
            "Last active": (agent) => agent.session_id ? <Link className="quiet" href={to.session(agent.session_id)}><Time at={agent.last_active_at} /></Link> : <Time at={null} />,
            Actions: (agent) => <StartOrWatch project={project} id={agent.agent_id} name={agent.agent_name} active={isActive(agent.session_phase) ? agent.session_id : undefined} />,
          }}
        />
      )}
    </Loaded>
  );
}
