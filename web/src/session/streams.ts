import { isTerminal } from "@ambient-fleet/sdk";
import { useEffect, useState, useSyncExternalStore } from "react";
import { api } from "../api";
import { Transcript, type Entry } from "./transcript";

/** A browser has six connections for a server, so a tab that is out of view gives up its streams. */
function useInView(): boolean {
  return useSyncExternalStore(onVisibility, () => !document.hidden);
}

function onVisibility(listener: () => void): () => void {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

/** Makes many calls in quick succession into one, so that a replay does not draw the page for each message. */
function batched(draw: () => void): () => void {
  let timer: number | undefined;
  return () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      draw();
    }, 50);
  };
}

export interface Recorded {
  entries: Entry[];
  lastSeq: number;
  connected: boolean;
  failure?: unknown;
}

/** A session's whole record, as it grows. */
export function useRecord(sessionId: string): Recorded {
  const [transcript] = useState(() => new Transcript());
  const [recorded, setRecorded] = useState<Recorded>({ entries: [], lastSeq: 0, connected: true });
  const inView = useInView();
  useEffect(() => {
    if (!inView) return;
    const leaving = new AbortController();
    const change = (part: Partial<Recorded>) => setRecorded((before) => ({ ...before, ...part }));
    const draw = batched(() => change({ entries: [...transcript.entries], lastSeq: transcript.lastSeq }));
    async function follow() {
      const options = { afterSeq: transcript.lastSeq, signal: leaving.signal, onConnection: (connected: boolean) => change({ connected }) };
      for await (const message of api.followMessages(sessionId, options)) {
        transcript.add(message);
        draw();
      }
    }
    follow().catch((failure: unknown) => leaving.signal.aborted || change({ failure }));
    return () => leaving.abort();
  }, [sessionId, transcript, inView]);
  return recorded;
}

/** What the agent is saying or thinking now. */
export interface Draft {
  text: string;
  thinking: boolean;
  /** The user message that it answers. */
  afterSeq: number;
}

/** The words of the live stream. They only fill the wait for the record, so a failure here costs nothing. */
export function useDraft(sessionId: string, running: boolean): Draft | undefined {
  const [shown, setShown] = useState<Draft>();
  const listening = useInView() && running;
  useEffect(() => {
    if (!listening) return;
    const leaving = new AbortController();
    let draft: Draft | undefined;
    let afterSeq = 0;
    const draw = batched(() => setShown(leaving.signal.aborted ? undefined : draft));
    async function follow() {
      for await (const event of api.followEvents(sessionId, { follow: true, signal: leaving.signal })) {
        if (event.type === "RUN_STARTED") afterSeq = event.metadata?.seq ?? afterSeq;
        else if (event.type === "TEXT_MESSAGE_START") draft = { text: "", thinking: false, afterSeq };
        else if (event.type === "REASONING_MESSAGE_START") draft = { text: "", thinking: true, afterSeq };
        else if (event.type === "TEXT_MESSAGE_CONTENT" || event.type === "REASONING_MESSAGE_CONTENT") draft &&= { ...draft, text: draft.text + event.delta };
        else if (event.type === "REASONING_END" || isTerminal(event)) draft = undefined;
        draw();
      }
    }
    follow().catch(() => setShown(undefined));
    return () => leaving.abort();
  }, [sessionId, listening]);
  return listening ? shown : undefined;
}

/** Whether the record has caught up with a draft. */
export function isRecorded(draft: Draft, entries: Entry[]): boolean {
  const beginning = draft.text.slice(0, 1000);
  const last = entries.findLast((entry) => entry.seq <= draft.afterSeq || (entry.kind === "assistant" && entry.text.startsWith(beginning)));
  return !draft.thinking && last !== undefined && last.seq > draft.afterSeq;
}
