import type { Session } from "@ambient-fleet/sdk";
import { CircleAlert, Info } from "lucide-react";
import { memo } from "react";
import { moment } from "../format";
import { Code } from "../ui/Code";
import { Markdown } from "../ui/Markdown";
import type { Draft } from "./streams";
import { ToolCall } from "./ToolCall";
import type { Entry } from "./transcript";

interface Props {
  entry: Entry;
  /** What stands for the entry, if it is the start context. */
  task?: string;
  queued: boolean;
  active: boolean;
  flipped: boolean;
  flip: (seq: number) => void;
}

/** An agent's first message holds its project's and its own prompts too, which are seldom what the reader is after. */
export function taskOf(session: Session, entry: Entry): string | undefined {
  if (entry.seq !== 1 || entry.kind !== "user" || !session.agent_id) return undefined;
  return session.prompt && entry.text.includes(session.prompt) ? session.prompt : "";
}

export const EntryView = memo(function EntryView({ entry, task, queued, active, flipped, flip }: Props) {
  switch (entry.kind) {
    case "user":
      return (
        <div className="said" title={moment(entry.at)}>
          <p className="plain">{task ?? entry.text}</p>
          {task !== undefined && <button className="link" aria-expanded={flipped} onClick={() => flip(entry.seq)}>Start context</button>}
          {task !== undefined && flipped && <Code>{entry.text}</Code>}
          {queued && <small>Queued</small>}
        </div>
      );
    case "assistant":
      return <Markdown>{entry.text}</Markdown>;
    case "call":
      return <ToolCall call={entry} active={active} flipped={flipped} flip={() => flip(entry.seq)} />;
    case "notice": {
      const failed = entry.endsRun && !["stopped", "interrupted"].includes(entry.notice.code);
      return <p className={failed ? "notice bad" : "notice"} title={moment(entry.at)}>{failed ? <CircleAlert /> : <Info />}<span className="plain">{entry.notice.message}</span></p>;
    }
  }
});

export function DraftView({ draft }: { draft: Draft }) {
  return draft.thinking ? <p className="thinking plain">{draft.text.slice(-600)}</p> : <Markdown>{draft.text}</Markdown>;
}
