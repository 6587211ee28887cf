import type { Approval, Session } from "@ambient-fleet/sdk";
import { ArrowDown, LoaderCircle } from "lucide-react";
import { useCallback, useEffect, useMemo, useRef, useState, type KeyboardEvent, type ReactElement } from "react";
import { Virtualizer } from "virtua";
import { reasonOf } from "../api";
import { isActive } from "../state";
import { Empty } from "../ui/Empty";
import { ApprovalCard } from "./ApprovalCard";
import { Composer } from "./Composer";
import { DraftView, EntryView, taskOf } from "./Entries";
import { isRecorded, useDraft, useRecord } from "./streams";
import type { Entry } from "./transcript";

/** Keeps a scroller at its end as its content grows, until the reader goes up. */
function useFollowing() {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const [following, setFollowing] = useState(true);
  const before = useRef({ top: 0, height: 0 });
  useEffect(() => {
    const box = scroller.current;
    if (!following || !box || !content.current) return;
    const observer = new ResizeObserver(() => box.scrollTo({ top: box.scrollHeight }));
    observer.observe(box);
    observer.observe(content.current);
    return () => observer.disconnect();
  }, [following]);
  function onScroll({ currentTarget: { scrollTop: top, scrollHeight: height, clientHeight } }: { currentTarget: HTMLElement }) {
    // Content that shrinks takes the position up too, and that is not the reader's doing.
    const wentUp = top < before.current.top && height >= before.current.height;
    if (height - top - clientHeight < 8) setFollowing(true);
    else if (wentUp) setFollowing(false);
    before.current = { top, height };
  }
  // A browser glides there, and stops short when the entries on its way turn out to have other heights.
  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    if (!["Home", "End"].includes(event.key) || (event.target as Element).matches("input, textarea")) return;
    event.preventDefault();
    const box = event.currentTarget;
    box.scrollTo({ top: event.key === "End" ? box.scrollHeight : 0 });
    setFollowing(event.key === "End" || box.scrollHeight <= box.clientHeight);
  }
  return { scroller, content, following, setFollowing, onScroll, onKeyDown };
}

export function Conversation({ session, approvals }: { session: Session; approvals: Approval[] }) {
  const { entries, lastSeq, connected, failure } = useRecord(session.id);
  const draft = useDraft(session.id, session.phase === "Running");
  const { scroller, content, following, setFollowing, onScroll, onKeyDown } = useFollowing();
  const [flipped, setFlipped] = useState(new Set<number>());
  const flip = useCallback((seq: number) => {
    setFollowing(false);
    setFlipped((before) => new Set(before.has(seq) ? [...before].filter((other) => other !== seq) : [...before, seq]));
  }, [setFollowing]);
  const caughtUp = lastSeq >= session.last_seq;
  const drafting = useMemo(() => draft?.text && caughtUp && !isRecorded(draft, entries), [draft, caughtUp, entries]);
  const active = isActive(session.phase);
  const working = session.phase === "Running" && !session.idle_since && approvals.length === 0;

  const draw = (entry: Entry): ReactElement => (
    <div key={entry.seq} className={`entry ${entry.kind}`} data-seq={entry.seq}>
      <EntryView entry={entry} task={taskOf(session, entry)} queued={entry.kind === "user" && entry.seq > session.delivered_seq} active={active} flipped={flipped.has(entry.seq)} flip={flip} />
    </div>
  );
  return (
    <div className="conversation">
      {failure != null && <p className="problem" role="alert">{reasonOf(failure)}</p>}
      {!connected && <p className="banner" role="status">The connection is lost. Reconnecting; nothing will be missed.</p>}
      <div ref={scroller} className="transcript" role="region" aria-label="Conversation" tabIndex={0} onScroll={onScroll} onKeyDown={onKeyDown}>
        <div ref={content}>
          {session.last_seq === 0 && entries.length === 0 && <Empty title="Nothing has been said">Write the first message below.</Empty>}
          <Virtualizer scrollRef={scroller} data={entries}>{draw}</Virtualizer>
          {draft && drafting && <div className="entry draft"><DraftView draft={draft} /></div>}
          {working && !drafting && <p className="entry notice" role="status"><LoaderCircle className="turning" />Working…</p>}
          {approvals.map((approval) => <div key={approval.id} className="entry"><ApprovalCard approval={approval} who="The agent" /></div>)}
        </div>
      </div>
      <div className="foot">
        {!following && <button className="latest" onClick={() => setFollowing(true)}><ArrowDown />Latest</button>}
        <Composer session={session} onSent={() => setFollowing(true)} />
      </div>
    </div>
  );
}
