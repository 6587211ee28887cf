import type { Notice, SessionMessage, ToolResult, ToolUse } from "@ambient-fleet/sdk";

export interface Said {
  kind: "user" | "assistant";
  text: string;
}

export interface Call {
  kind: "call";
  use: ToolUse;
  result?: ToolResult;
  /** Its run ended with no result. */
  abandoned?: boolean;
}

export interface Noted {
  kind: "notice";
  notice: Notice;
  endsRun: boolean;
}

export type Entry = { seq: number; at: string } & (Said | Call | Noted);

/** A session's record, with each tool's result beside its call. An entry that changes is replaced. */
export class Transcript {
  readonly entries: Entry[] = [];
  lastSeq = 0;
  /** Where the calls that await a result are, by id. */
  readonly #open = new Map<string, number>();

  add({ seq, created_at: at, event_type: type, payload }: SessionMessage): void {
    this.lastSeq = seq;
    if (type === "user" || type === "assistant") {
      this.entries.push({ seq, at, kind: type, text: payload });
      return;
    }
    // A runner writes these, and the agent could have been at its keyboard.
    const fields = parse(payload);
    const text = (name: string): string => (typeof fields[name] === "string" ? fields[name] : "");
    if (type === "tool_use" && text("name")) {
      this.#open.set(text("id"), this.entries.length);
      this.entries.push({ seq, at, kind: "call", use: { id: text("id"), name: text("name"), input: fields.input } });
    } else if (type === "tool_result" && this.#open.has(text("tool_use_id"))) {
      this.#close(text("tool_use_id"), { result: { tool_use_id: text("tool_use_id"), content: text("content"), is_error: fields.is_error === true } });
    } else if (type !== "feedback" && text("code") !== "approval_waiting") { // the approval's own card says that
      const notice = { code: text("code"), message: text("message") || text("content") || payload };
      this.entries.push({ seq, at, kind: "notice", notice, endsRun: type === "error" });
      if (type === "error") this.#abandonCalls();
    }
  }

  /** They stay open, since a call that waited for approval gets its result after a restart. */
  #abandonCalls(): void {
    for (const index of this.#open.values()) this.#change(index, { abandoned: true });
  }

  #close(id: string, change: Partial<Call>): void {
    this.#change(this.#open.get(id) ?? -1, change);
    this.#open.delete(id);
  }

  #change(index: number, change: Partial<Call>): void {
    const entry = this.entries[index];
    if (entry?.kind === "call") this.entries[index] = { ...entry, ...change };
  }
}

/** The fields of a JSON object. Anything else has none. */
export function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
}

export function parse(json: string): Record<string, unknown> {
  try {
    return fieldsOf(JSON.parse(json));
  } catch {
    return {};
  }
}
