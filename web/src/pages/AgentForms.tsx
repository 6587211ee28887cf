import type { Agent, AgentCreate, AgentStart } from "@ambient-fleet/sdk";
import { Link, useLocation } from "wouter";
import { api } from "../api";
import { to } from "../links";
import { FormButton, type Field } from "../ui/Form";
import { approvalPolicy, budget, description, labels } from "./fields";

const fields: Field<AgentCreate>[] = [
  { name: "name", label: "Name", required: true, placeholder: "code-reviewer" },
  { ...description, help: "What it is for. Its peers see this." },
  { name: "prompt", label: "Prompt", kind: "long", help: "Who the agent is. Every session starts with this." },
  { name: "repo_url", label: "Repository", placeholder: "https://example.com/shop.git", help: "Cloned into its workspace." },
  { name: "llm_model", label: "Model", rare: true, placeholder: "claude-sonnet-4-6" },
  approvalPolicy,
  ...budget,
  { name: "inactivity_timeout", label: "Seconds of idleness before it sleeps", kind: "count", rare: true, placeholder: "Never" },
  labels,
  { name: "wake_on_inbox", label: "An inbox message starts it", kind: "switch", rare: true },
  { name: "stop_on_run_finished", label: "A session ends once it has answered", kind: "switch", rare: true },
];

export function NewAgent({ project }: { project: string }) {
  const [, navigate] = useLocation();
  async function save(body: AgentCreate) {
    navigate(to.agent(project, (await api.createAgent({ path: { project_id: project }, body })).id));
  }
  return <FormButton title={`New agent in ${project}`} submit="Create" fields={fields} save={save}>New agent</FormButton>;
}

export function EditAgent({ agent }: { agent: Agent }) {
  const [, navigate] = useLocation();
  async function save(body: AgentCreate) {
    await api.updateAgent({ path: { project_id: agent.project_id, agent_id: agent.id }, body });
    if (body.name) navigate(to.agent(agent.project_id, agent.id), { replace: true }); // the address may hold the old name
  }
  return <FormButton title={`Edit ${agent.name}`} submit="Save" fields={fields} editing={agent} save={save}>Edit</FormButton>;
}

const task: Field<AgentStart>[] = [{ name: "prompt", label: "Task", kind: "long", help: "The agent also gets its own prompt, its project’s, and its unread inbox." }];

/** Starts an agent, or leads to its active session. */
export function StartOrWatch({ project, id, name, active, className = "" }: { project: string; id: string; name: string; active?: string; className?: string }) {
  const [, navigate] = useLocation();
  async function save(body: AgentStart) {
    const { session, created } = await api.startAgent({ path: { project_id: project, agent_id: id }, body });
    // Someone else started it meanwhile, and the task must not be lost.
    if (!created && body.prompt) await api.pushSessionMessage({ path: { session_id: session.id }, body: { payload: body.prompt } });
    navigate(to.session(session.id));
  }
  const watch = active && <Link className={`button ${className}`} href={to.session(active)}>Watch</Link>;
  return <FormButton className={className} instead={watch} title={`Start ${name}`} submit="Start" fields={task} save={save}>Start</FormButton>;
}
