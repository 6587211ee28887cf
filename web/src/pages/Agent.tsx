import type { Agent as AgentData } from "@ambient-fleet/sdk";
import { api, useLive } from "../api";
import { to } from "../links";
import { Delete } from "../ui/Action";
import { Empty } from "../ui/Empty";
import { Facts } from "../ui/Facts";
import { labelsOf } from "../ui/Labels";
import { Listing } from "../ui/Listing";
import { LoadedPage } from "../ui/Loaded";
import { Markdown } from "../ui/Markdown";
import { Page, Section, Tabs } from "../ui/Page";
import { EditAgent, StartOrWatch } from "./AgentForms";
import { budgetOf } from "./fields";
import { Inbox } from "./Inbox";
import { sessionColumns } from "./Sessions";

export function Agent({ project, agent: id, tab }: { project: string; agent: string; tab?: string }) {
  const query = useLive("getAgent", { path: { project_id: project, agent_id: id } });
  return (
    <LoadedPage title="Agent" query={query}>
      {(agent) => (
        <Page
          title={agent.name}
          trail={[["Fleet", "/"], [project, to.project(project)]]}
          actions={
            <>
              <EditAgent agent={agent} />
              <StartOrWatch project={project} id={agent.id} name={agent.name} active={agent.current_session_id} className="primary" />
            </>
          }
        >
          {agent.description && <p className="muted plain">{agent.description}</p>}
          <Tabs base={to.agent(project, id)} current={tab} views={{ Sessions: <Sessions agent={agent} />, Inbox: <Inbox agent={agent} />, Settings: <Settings agent={agent} /> }} />
        </Page>
      )}
    </LoadedPage>
  );
}

function Sessions({ agent }: { agent: AgentData }) {
  return (
    <Listing
      of="listAgentSessions"
      input={{ path: { project_id: agent.project_id, agent_id: agent.id }, query: { orderBy: "created_at desc" } }}
      columns={sessionColumns}
      empty={<Empty title="It has not run yet">Choose “Start” and give it a task.</Empty>}
    />
  );
}

function Settings({ agent }: { agent: AgentData }) {
  const path = { project_id: agent.project_id, agent_id: agent.id };
  return (
    <>
      <Facts
        of={{
          Model: agent.llm_model,
          Repository: agent.repo_url,
          Owner: agent.owner_user_id,
          "Approval policy": agent.approval_policy && <code>{agent.approval_policy}</code>,
          Budget: budgetOf(agent),
          "Inbox messages": agent.wake_on_inbox ? "Start it" : "Wait for its next start",
          Labels: labelsOf(agent),
        }}
      />
      {agent.prompt && <Section title="Prompt"><div className="card"><Markdown>{agent.prompt}</Markdown></div></Section>}
      <Delete what={`the agent ${agent.name}`} run={() => api.deleteAgent({ path })} then={to.project(agent.project_id)}>Delete this agent</Delete>
    </>
  );
}
