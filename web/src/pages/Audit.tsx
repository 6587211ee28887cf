import { containing } from "../api";
import { Badge } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { Choice, ProjectChoice, SearchBox, useParameter } from "../ui/Filters";
import { Listing } from "../ui/Listing";
import { Page } from "../ui/Page";
import { Time } from "../ui/Time";

const outcomes: [string, string][] = [["", "Any outcome"], ["refused", "Refused"]];

export function Audit() {
  const [project] = useParameter("project");
  const [outcome] = useParameter("outcome");
  const [text] = useParameter("q");
  const conditions = [containing(text, ["actor", "operation", "object_id"]), outcome && "outcome = 'refused'"].filter(Boolean);
  const search = conditions.map((condition) => `(${condition})`).join(" and ") || undefined;
  return (
    <Page title="Audit log" actions={<><SearchBox label="Search people and actions" /><ProjectChoice /><Choice parameter="outcome" label="Outcome" options={outcomes} /></>}>
      <Listing
        of="listAuditEvents"
        input={{ query: { project_id: project || undefined, search, orderBy: "created_at desc" } }}
        empty={<Empty title="No events to show">Changes and refusals in the projects that you own are listed here. Try fewer filters.</Empty>}
        columns={{
          Action: (event) => <><strong>{event.operation}</strong><small title={event.detail}>{event.detail}</small></>,
          Who: (event) => <>{event.actor}{event.actor_type !== "user" && <small>{event.actor_type}</small>}</>,
          Object: (event) => event.object_kind && <>{event.object_kind}<small title={event.object_id}>{event.object_id}</small></>,
          Project: (event) => event.project_id,
          Outcome: (event) => <Badge>{event.outcome}</Badge>,
          When: (event) => <Time at={event.created_at} />,
        }}
      />
    </Page>
  );
}
