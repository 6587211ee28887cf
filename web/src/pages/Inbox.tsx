import type { Agent, InboxMessage, InboxMessageCreate } from "@ambient-fleet/sdk";
import { api } from "../api";
import { Action, Delete } from "../ui/Action";
import { Badge } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { FormButton, type Field } from "../ui/Form";
import { Paged } from "../ui/Listing";
import { Markdown } from "../ui/Markdown";
import { Section } from "../ui/Page";
import { Time } from "../ui/Time";

const fields: Field<InboxMessageCreate>[] = [{ name: "body", label: "Message", kind: "long", required: true }];

export function Inbox({ agent }: { agent: Agent }) {
  const path = { project_id: agent.project_id, agent_id: agent.id };
  const write = <FormButton title={`Write to ${agent.name}`} submit="Send" fields={fields} save={(body) => api.sendInboxMessage({ path, body })}>New message</FormButton>;
  return (
    <Section title="Messages" actions={write}>
      <Paged
        of="listInboxMessages"
        input={{ path, query: { orderBy: "created_at desc" } }}
        size={20}
        empty={<Empty title="The inbox is empty">People and other agents leave messages here. The agent reads them when it next works.</Empty>}
      >
        {(messages) => <div className="stack">{messages.map((message) => <Letter key={message.id} project={agent.project_id} message={message} />)}</div>}
      </Paged>
    </Section>
  );
}

function Letter({ project, message }: { project: string; message: InboxMessage }) {
  const path = { project_id: project, agent_id: message.agent_id, msg_id: message.id };
  return (
    <div className="card">
      <div className="heading">
        <strong>{message.from_name}</strong>
        <small><Time at={message.created_at} /></small>
        {!message.read && <Badge>{message.held ? "Held" : "Unread"}</Badge>}
        <div className="actions">
          {!message.read && <Action run={() => api.updateInboxMessage({ path, body: { read: true } })}>Mark as read</Action>}
          <Delete what="this message" run={() => api.deleteInboxMessage({ path })} />
        </div>
      </div>
      {!message.read && message.held && <p className="muted">{message.held}</p>}
      <Markdown>{message.body}</Markdown>
    </div>
  );
}
