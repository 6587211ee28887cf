import type { Project as ProjectData } from "@ambient-fleet/sdk";
import { api, useLive } from "../api";
import { to } from "../links";
import { Delete } from "../ui/Action";
import { Facts } from "../ui/Facts";
import { labelsOf } from "../ui/Labels";
import { LoadedPage } from "../ui/Loaded";
import { Markdown } from "../ui/Markdown";
import { Page, Section, Tabs } from "../ui/Page";
import { NewAgent } from "./AgentForms";
import { Agents } from "./Agents";
import { budgetOf } from "./fields";
import { Members } from "./Members";
import { EditProject } from "./ProjectForms";
import { Schedules } from "./Schedules";

export function Project({ project: name, tab }: { project: string; tab?: string }) {
  const query = useLive("getProject", { path: { project_id: name } });
  return (
    <LoadedPage title="Project" query={query}>
      {(project) => (
        <Page title={project.display_name || name} trail={[["Fleet", "/"]]} actions={<EditProject project={project} />}>
          {project.description && <p className="muted plain">{project.description}</p>}
          <Tabs
            base={to.project(name)}
            current={tab}
            views={{
              Agents: <Section title="Agents" actions={<NewAgent project={name} />}><Agents project={name} /></Section>,
              Schedules: <Schedules project={name} />,
              Members: <Members project={name} />,
              Settings: <Settings project={project} />,
            }}
          />
        </Page>
      )}
    </LoadedPage>
  );
}

function Settings({ project }: { project: ProjectData }) {
  return (
    <>
      <Facts
        of={{
          "Approval policy": project.approval_policy ? <code>{project.approval_policy}</code> : "None",
          Budget: budgetOf(project) ?? "No cap",
          "Sessions at once": project.max_concurrent_sessions || "Any number",
          "MCP servers": Object.keys(project.mcp_servers ?? {}).join(", "),
          Labels: labelsOf(project),
        }}
      />
      {project.prompt && <Section title="Prompt"><div className="card"><Markdown>{project.prompt}</Markdown></div></Section>}
      <Delete what={`the project ${project.name}, with all its agents, sessions and files`} run={() => api.deleteProject({ path: { project_id: project.id } })} then="/">
        Delete this project
      </Delete>
    </>
  );
}
