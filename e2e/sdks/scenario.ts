// Plays the scenario of README.md with the TypeScript SDK.
import { all, Ambient, AmbientError, changes, type AgentEvent } from "@ambient-fleet/sdk";

const connect = (token?: string) => new Ambient({ url: process.env.AMBIENT_API_URL ?? "", token });
const api = connect(process.env.AMBIENT_TOKEN);

function status(call: Promise<unknown>): Promise<unknown> {
  return call.catch((error: unknown) => error instanceof AmbientError && error.reason !== "" && error.status);
}

async function play(prompt: string) {
  let session = "";
  const seen = { streamed: "", tools: [] as string[], result: "" };
  for await (const event of api.run("sdk", "a1", prompt)) {
    if (event.type === "RUN_STARTED") session = event.threadId;
    if (event.type === "TEXT_MESSAGE_START") seen.result = "";
    if (event.type === "TOOL_CALL_START") seen.tools.push(event.toolCallName);
    if (event.type === "TEXT_MESSAGE_CONTENT") {
      seen.streamed += event.delta;
      seen.result += event.delta;
    }
  }
  return { session, seen };
}

async function scenario() {
  const project = { body: { name: "sdk", labels: { team: "web" }, approval_policy: "false" } };
  const { labels: project_labels } = await api.createProject(project);
  const agent = (agent_id: string) => ({ project_id: "sdk", agent_id });
  const errors = [await status(api.createProject(project)), await status(api.getAgent({ path: agent("missing") })), await status(connect("wrong").whoami())];

  for (const n of [1, 2, 3, 4, 5]) await api.createAgent({ path: { project_id: "sdk" }, body: { name: `a${n}`, labels: { tier: "gold", trial: "yes" } } });
  const agents: string[] = [];
  for await (const { name } of all(api.listAgents, { path: { project_id: "sdk" }, query: { size: 2, orderBy: "name" } })) agents.push(name);
  const { labels: agent_labels } = await api.updateAgent({ path: agent("a1"), body: { label_changes: changes({ env: "prod" }, "trial") } });

  const first = await play("Count the stock.");
  const second = await play("Say goodbye.");
  const messages: string[] = [];
  for await (const { seq, event_type, payload } of api.followMessages(first.session)) {
    messages.push(`${seq} ${event_type}`);
    if (payload === "Goodbye.") break;
  }

  const path = { session_id: first.session, path: "notes/é #1?.bin" };
  await api.putWorkspaceFile({ path, body: new Blob([Uint8Array.of(0, 255, 10)]) });
  const file = [...new Uint8Array(await (await api.getWorkspaceFile({ path })).arrayBuffer())];
  const ready = (await api.getSession({ path })).conditions?.find(({ type }) => type === "Ready")?.status;
  await api.stopSession({ path });
  return { project_labels, errors, agents, agent_labels, first_run: first.seen, second_run: second.seen, same_session: first.session === second.session, messages, file, ready };
}

async function replays(sessions: string[]) {
  const report: Record<string, AgentEvent[]> = {};
  for (const session of sessions) {
    for await (const event of api.followEvents(session)) (report[session] ??= []).push(event);
  }
  return report;
}

const sessions = process.argv.slice(2);
console.log(JSON.stringify(await (sessions.length > 0 ? replays(sessions) : scenario())));
