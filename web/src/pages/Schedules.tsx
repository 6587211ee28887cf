import type { ScheduledSession, ScheduledSessionCreate } from "@ambient-fleet/sdk";
import { Link, useLocation } from "wouter";
import { api, slowly, useLive } from "../api";
import { moment } from "../format";
import { to } from "../links";
import { Action, Delete } from "../ui/Action";
import { Badge } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { Facts } from "../ui/Facts";
import { FormButton, type Field } from "../ui/Form";
import { Listing } from "../ui/Listing";
import { LoadedPage } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { Time } from "../ui/Time";
import { budget, budgetOf } from "./fields";

/** The names of a project's agents, by id. */
export function useAgentNames(project: string): Map<string, string> {
  const agents = useLive("getProjectHome", { path: { project_id: project } }, slowly).data?.agents;
  return new Map(agents?.map((agent) => [agent.agent_id, agent.agent_name]));
}

function fieldsFor(agents: Map<string, string>): Field<ScheduledSessionCreate>[] {
  return [
    { name: "name", label: "Name", required: true, placeholder: "nightly" },
    { name: "agent_id", label: "Agent", options: [...agents.values()], placeholder: "None" },
    { name: "schedule", label: "When", kind: "code", required: true, placeholder: "0 2 * * 1-5", help: "Five cron fields, or a word such as @daily." },
    { name: "timezone", label: "Time zone", placeholder: "UTC" },
    { name: "session_prompt", label: "Task", kind: "long" },
    { name: "timeout", label: "Seconds after which a run is stopped", kind: "count", rare: true, placeholder: "Never" },
    ...budget,
  ];
}

const stateOf = (schedule: ScheduledSession) => <Badge>{schedule.enabled ? "Active" : "Suspended"}</Badge>;

export function Schedules({ project }: { project: string }) {
  const [, navigate] = useLocation();
  const path = { project_id: project };
  const agents = useAgentNames(project);
  async function save(body: ScheduledSessionCreate) {
    navigate(to.schedule(project, (await api.createScheduledSession({ path, body })).id));
  }
  const defaults = { timezone: Intl.DateTimeFormat().resolvedOptions().timeZone };
  return (
    <Section title="Schedules" actions={<FormButton title="New schedule" submit="Create" fields={fieldsFor(agents)} defaults={defaults} save={save}>New schedule</FormButton>}>
      <Listing
        of="listScheduledSessions"
        input={{ path, query: { orderBy: "name" } }}
        empty={<Empty title="No schedules yet">A schedule starts an agent at set times, such as every night. Choose “New schedule”.</Empty>}
        columns={{
          Schedule: (schedule) => <><Link href={to.schedule(project, schedule.id)}>{schedule.name}</Link><small>{schedule.session_prompt?.slice(0, 200)}</small></>,
          State: stateOf,
          Agent: (schedule) => agents.get(schedule.agent_id ?? ""),
          When: (schedule) => <><code>{schedule.schedule}</code> <span className="muted">{schedule.timezone}</span></>,
          Next: (schedule) => schedule.enabled && <Time at={schedule.next_run_at} />,
          Last: (schedule) => <Time at={schedule.last_run_at} />,
        }}
      />
    </Section>
  );
}

export function Schedule({ project, schedule: id }: { project: string; schedule: string }) {
  const [, navigate] = useLocation();
  const path = { project_id: project, sched_id: id };
  const agents = useAgentNames(project);
  const siblings = `${to.project(project)}/schedules`;
  return (
    <LoadedPage title="Schedule" query={useLive("getScheduledSession", { path })}>
      {(schedule) => {
        const agent = agents.get(schedule.agent_id ?? "");
        return (
          <Page
            title={schedule.name}
            trail={[["Fleet", "/"], [project, to.project(project)], ["Schedules", siblings]]}
            status={stateOf(schedule)}
            actions={
              <>
                <FormButton title={`Edit ${schedule.name}`} submit="Save" fields={fieldsFor(agents)} editing={{ ...schedule, agent_id: agent }} save={(body) => api.updateScheduledSession({ path, body })}>Edit</FormButton>
                <Action run={() => (schedule.enabled ? api.suspendScheduledSession : api.resumeScheduledSession)({ path })}>{schedule.enabled ? "Suspend" : "Resume"}</Action>
                <Action className="primary" run={async () => navigate(to.session((await api.triggerScheduledSession({ path })).session_id))}>Run now</Action>
              </>
            }
          >
            <Facts
              of={{
                When: <><code>{schedule.schedule}</code> {schedule.timezone}</>,
                "Next, in your time": schedule.enabled && schedule.next_runs?.map((time) => <div key={time}>{moment(time)}</div>),
                Agent: agent && <Link href={to.agent(project, schedule.agent_id ?? "")}>{agent}</Link>,
                Task: schedule.session_prompt && <span className="plain">{schedule.session_prompt}</span>,
                "Runs as": schedule.last_editor,
                Budget: budgetOf(schedule),
              }}
            />
            <Section title="Runs">
              <Listing
                of="listScheduleRuns"
                input={{ path, query: { orderBy: "created_at desc" } }}
                size={20}
                empty={<Empty title="It has not run yet">Wait for its next time, or choose “Run now”.</Empty>}
                columns={{
                  Due: (run) => run.session_id ? <Link href={to.session(run.session_id)}>{moment(run.due_at)}</Link> : moment(run.due_at),
                  Outcome: (run) => <Badge>{run.outcome}</Badge>,
                  Why: (run) => run.reason || (run.manual ? "Someone triggered it" : "It was due"),
                }}
              />
            </Section>
            <Delete what={`the schedule ${schedule.name}`} run={() => api.deleteScheduledSession({ path })} then={siblings}>Delete this schedule</Delete>
          </Page>
        );
      }}
    </LoadedPage>
  );
}
