import type { Phase, Session } from "@ambient-fleet/sdk";
import { Link } from "wouter";
import { containing } from "../api";
import { dollars } from "../format";
import { to } from "../links";
import { usePendingApprovals } from "../session/ApprovalCard";
import { sessionState } from "../state";
import { Badge } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { Choice, ProjectChoice, SearchBox, useParameter } from "../ui/Filters";
import { Listing } from "../ui/Listing";
import { Page } from "../ui/Page";
import type { Columns } from "../ui/Table";
import { Time } from "../ui/Time";

function State({ session }: { session: Session }) {
  const asks = usePendingApprovals().data?.items.some((approval) => approval.session_id === session.id);
  return <Badge>{sessionState(session, asks)}</Badge>;
}

export const sessionColumns: Columns<Session> = {
  Session: (session) => <><Link href={to.session(session.id)}>{session.name}</Link><small>{session.prompt?.slice(0, 200)}</small></>,
  State: (session) => <State session={session} />,
  Project: (session) => session.project_id,
  "Started by": (session) => session.created_by_user_id,
  Spent: (session) => dollars(session.cost_usd),
  Created: (session) => <Time at={session.created_at} />,
};

const phases: [string, string][] = [["", "Any state"], ["Pending,Creating,Running", "Active"], ["Completed", "Completed"], ["Stopping,Stopped", "Stopped"], ["Failed", "Failed"]];

export function Sessions() {
  const [project] = useParameter("project");
  const [phase] = useParameter("phase");
  const [text] = useParameter("q");
  const query = { project_id: project || undefined, phase: phase ? (phase.split(",") as Phase[]) : undefined, search: containing(text, ["name", "prompt"]) };
  return (
    <Page title="Sessions" actions={<><SearchBox label="Search names and tasks" /><ProjectChoice /><Choice parameter="phase" label="State" options={phases} /></>}>
      <Listing
        of="listSessions"
        input={{ query: { ...query, orderBy: "created_at desc" } }}
        columns={sessionColumns}
        empty={project || phase || text
          ? <Empty title="No session matches">Try other words, or fewer filters.</Empty>
          : <Empty title="No sessions yet">A session is one run of an agent. Start one from the <Link href="/">fleet</Link>.</Empty>}
      />
    </Page>
  );
}
