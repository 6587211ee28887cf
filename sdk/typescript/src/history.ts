import { isTerminal, type AgentEvent, type EventOf } from "./agui.js";

/** Remembers the runs that a new connection could replay, so that no event is passed on twice. */
export class History {
  /** The newest run that answers a user message, and those which the agent began by itself after it. */
  readonly #runs = new Map<number | string, Run>();
  #current?: Run;

  /** seq is the user message to ask the next connection for. Zero means the newest. */
  constructor(public seq: number) {}

  /** Prepares for a new connection. */
  rewind(): void {
    this.#current = undefined;
    for (const run of this.#runs.values()) run.rewind();
  }

  /** Returns the events to pass on for one that arrived. */
  add(event: AgentEvent): AgentEvent[] {
    if (event.type === "RUN_STARTED") {
      const seq = event.metadata?.seq ?? 0;
      if (seq > this.seq) {
        this.seq = seq;
        this.#runs.clear();
      }
      const key = seq || event.runId;
      const known = this.#runs.get(key);
      this.#current = known?.awaitsReplay ? known : new Run();
      this.#runs.set(key, this.#current);
    }
    return this.#current?.add(event) ?? [event];
  }
}

type Start = EventOf<"TEXT_MESSAGE_START" | "REASONING_MESSAGE_START">;
type Closer = EventOf<(typeof closerOf)[keyof typeof closerOf]>;

const closerOf = {
  TEXT_MESSAGE_START: "TEXT_MESSAGE_END",
  REASONING_MESSAGE_START: "REASONING_MESSAGE_END",
  REASONING_START: "REASONING_END",
} as const;

const contentOf = { TEXT_MESSAGE_START: "TEXT_MESSAGE_CONTENT", REASONING_MESSAGE_START: "REASONING_MESSAGE_CONTENT" } as const;

/** A message as it has been passed on. */
interface Message {
  start: Start;
  text: string;
  ended: boolean;
}

/** A message as the present connection delivers it. */
interface Reading {
  start: Start;
  /** Kept only until it is known which message this continues. */
  text: string;
  continues?: Message;
}

/** How far the present connection has got through a run. */
class Replay {
  readonly counts = new Map<string, number>();
  readonly readings = new Map<string, Reading>();
  readonly calls = new Map<string, AgentEvent[]>();
  readonly claimed = new Set<Message>();
}

/**
 * What has been passed on of one run.
 *
 * A replay may come from the durable record, which has no reasoning, has each message in one
 * piece, and need not use the ids of the live stream. So messages are recognised by their text.
 */
class Run {
  /** How many events of each identity. */
  readonly #passed = new Map<string, number>();
  readonly #messages: Message[] = [];
  /** The events that would end what is still open, innermost first. */
  #closers: Closer[] = [];
  #ended = false;
  #replay = new Replay();

  rewind(): void {
    this.#replay = new Replay();
  }

  /** False for a run that ended with nothing said: its message is answered again after the next start. */
  get awaitsReplay(): boolean {
    const startAndEnd = 2;
    const empty = this.#messages.length === 0 && this.#passed.size <= startAndEnd;
    return this.#replay.counts.size === 0 && !(this.#ended && empty);
  }

  add(event: AgentEvent): AgentEvent[] {
    const fresh = this.#fresh(event);
    if (this.#ended) return [];
    for (const passed of fresh) this.#trackOpen(passed);
    this.#ended = isTerminal(event);
    return this.#ended ? [...this.#closers, ...fresh] : fresh;
  }

  #trackOpen(event: AgentEvent): void {
    if (event.type === "TEXT_MESSAGE_START" || event.type === "REASONING_MESSAGE_START" || event.type === "REASONING_START") {
      this.#closers.unshift({ type: closerOf[event.type], messageId: event.messageId });
    } else {
      this.#closers = this.#closers.filter((closer) => closer.type !== event.type || closer.messageId !== event.messageId);
    }
  }

  #fresh(event: AgentEvent): AgentEvent[] {
    const { readings, calls } = this.#replay;
    switch (event.type) {
      case "TEXT_MESSAGE_START":
      case "REASONING_MESSAGE_START":
        readings.set(event.messageId, { start: event, text: "" });
        return [];
      case "TEXT_MESSAGE_CONTENT":
      case "REASONING_MESSAGE_CONTENT":
      case "TEXT_MESSAGE_END":
      case "REASONING_MESSAGE_END": {
        const reading = readings.get(event.messageId);
        return reading ? this.#continue(reading, event) : this.#once(event, [event]);
      }
      // The record spells arguments anew, so half of them could not be continued.
      case "TOOL_CALL_START":
        calls.set(event.toolCallId, [event]);
        return [];
      case "TOOL_CALL_ARGS":
        calls.get(event.toolCallId)?.push(event);
        return [];
      case "TOOL_CALL_END": {
        const call = calls.get(event.toolCallId) ?? [];
        calls.delete(event.toolCallId);
        return this.#once(event, [...call, event]);
      }
      default:
        return this.#once(event, [event]);
    }
  }

  /** Returns the events unless an earlier connection brought this occurrence of the given one. */
  #once(event: AgentEvent, events: AgentEvent[]): AgentEvent[] {
    const key = identity(event);
    const count = (this.#replay.counts.get(key) ?? 0) + 1;
    this.#replay.counts.set(key, count);
    if (count <= (this.#passed.get(key) ?? 0)) return [];
    this.#passed.set(key, count);
    return events;
  }

  #continue(reading: Reading, event: Closer | EventOf<(typeof contentOf)[Start["type"]]>): AgentEvent[] {
    const fresh: AgentEvent[] = [];
    const ends = !("delta" in event);
    let delta = ends ? "" : event.delta;
    let message = reading.continues;
    if (!message) {
      reading.text += delta;
      message = this.#recognise(reading, ends);
      // Nothing is new yet, and it may still turn out to be another message.
      if (message && !ends && reading.text.length <= message.text.length) return [];
      if (!message) {
        message = this.#begin(reading.start);
        fresh.push(message.start);
      }
      reading.continues = message;
      this.#replay.claimed.add(message);
      delta = reading.text.slice(message.text.length);
    }
    const { type, messageId } = message.start;
    if (delta) {
      message.text += delta;
      fresh.push({ ...event, type: contentOf[type], messageId, delta });
    }
    if (ends && !message.ended) {
      message.ended = true;
      fresh.push({ ...event, messageId });
    }
    return fresh;
  }

  #begin(start: Start): Message {
    const taken = this.#messages.some((message) => message.start.messageId === start.messageId);
    const messageId = taken ? `${start.messageId}-${this.#messages.length}` : start.messageId;
    const message = { start: { ...start, messageId }, text: "", ended: false };
    this.#messages.push(message);
    return message;
  }

  /** Finds the first message of an earlier connection that the reading could be. */
  #recognise({ start, text }: Reading, complete: boolean): Message | undefined {
    return this.#messages.find((known) => {
      if (this.#replay.claimed.has(known) || known.start.type !== start.type) return false;
      return known.text === text || (!complete && known.text.startsWith(text)) || (!known.ended && text.startsWith(known.text));
    });
  }
}

/** What an event has in common with its replay. */
function identity(event: AgentEvent): string {
  switch (event.type) {
    case "TOOL_CALL_END":
    case "TOOL_CALL_RESULT":
      return event.type + event.toolCallId;
    case "REASONING_START":
    case "REASONING_END":
      return event.type + event.messageId;
    case "CUSTOM":
      return JSON.stringify([event.name, Object.entries(event.value ?? {}).sort(([a], [b]) => (a < b ? -1 : 1))]);
    default:
      return event.type;
  }
}
