import type { Session } from "@ambient-fleet/sdk";
import { Link } from "wouter";
import { api, useLive } from "../api";
import { dollars } from "../format";
import { to } from "../links";
import { Action } from "../ui/Action";
import { Badge } from "../ui/Badge";
import { Conditions } from "../ui/Conditions";
import { download } from "../ui/download";
import { Facts } from "../ui/Facts";
import { labelsOf } from "../ui/Labels";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { Table } from "../ui/Table";
import { Time } from "../ui/Time";

export function Details({ session }: { session: Session }) {
  const path = { session_id: session.id };
  const events = useLive("listRunnerEvents", { path });
  const approvals = useLive("listApprovals", { query: path }).data?.items ?? [];
  const tokens = (amount = 0) => amount.toLocaleString("en");
  async function save() {
    download((await api.exportSession({ path, query: { format: "markdown" } })) as Blob, `${session.name}.md`);
  }
  return (
    <>
      <Section title="Why it is in this state"><Conditions of={session.conditions ?? []} /></Section>
      <Section title="About" actions={<Action run={save}>Export as Markdown</Action>}>
        <Facts
          of={{
            Id: <code>{session.id}</code>,
            "Started by": session.created_by_user_id,
            "On behalf of": session.started_by_session_id && <Link href={to.session(session.started_by_session_id)}>another agent</Link>,
            Schedule: session.scheduled_session_id && <Link href={to.schedule(session.project_id, session.scheduled_session_id)}>the schedule that started it</Link>,
            Created: <Time at={session.created_at} />,
            Model: session.llm_model,
            Repository: session.repo_url,
            Spent: dollars(session.cost_usd) + (session.budget_usd == null ? "" : ` of ${dollars(session.budget_usd)}`),
            Tokens: `${tokens(session.input_tokens)} in, ${tokens(session.output_tokens)} out, ${tokens(session.cache_read_tokens)} cached`,
            Labels: labelsOf(session),
          }}
        />
      </Section>
      {approvals.length > 0 && (
        <Section title="Approvals">
          <Table
            rows={approvals}
            keyOf={(approval) => approval.id}
            columns={{
              Call: (approval) => <><strong>{approval.tool_name}</strong> <code>{approval.summary}</code></>,
              Status: (approval) => <Badge>{approval.status}</Badge>,
              By: (approval) => approval.decided_by,
              Asked: (approval) => <Time at={approval.created_at} />,
            }}
          />
        </Section>
      )}
      <Section title="History">
        <Loaded query={events}>
          {(all) => (
            <Table
              rows={all.map((event, index) => ({ ...event, index })).reverse()}
              keyOf={(event) => String(event.index)}
              columns={{
                Event: (event) => <strong>{event.reason}</strong>,
                Phase: (event) => event.phase && <Badge>{event.phase}</Badge>,
                Message: (event) => <span className="plain">{event.message}</span>,
                When: (event) => <Time at={event.created_at} />,
              }}
            />
          )}
        </Loaded>
      </Section>
    </>
  );
}
