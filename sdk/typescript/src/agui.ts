import type { Notice } from "./record.js";

/** An approval that a run ended to wait for. */
export interface Interrupt {
  id: string;
  reason: string;
  message: string;
  expiresAt: string;
}

/** The part of the AG-UI protocol that a session's live stream uses. */
export type AgentEvent = {
  /** Unix milliseconds. */
  timestamp?: number;
} & (
  | {
      type: "RUN_STARTED";
      /** The session's id. */
      threadId: string;
      runId: string;
      /** Has the seq of the user message that the run answers, unless the agent began it by itself. */
      metadata?: { seq?: number };
    }
  | { type: "RUN_FINISHED"; threadId: string; runId: string; outcome?: { type: string; interrupts?: Interrupt[] } }
  | { type: "RUN_ERROR"; message: string; code?: string }
  | { type: "TEXT_MESSAGE_START"; messageId: string; role?: string }
  | { type: "TEXT_MESSAGE_CONTENT"; messageId: string; delta: string }
  | { type: "TEXT_MESSAGE_END"; messageId: string }
  | { type: "REASONING_START"; messageId: string }
  | { type: "REASONING_MESSAGE_START"; messageId: string; role?: string }
  | { type: "REASONING_MESSAGE_CONTENT"; messageId: string; delta: string }
  | { type: "REASONING_MESSAGE_END"; messageId: string }
  | { type: "REASONING_END"; messageId: string }
  | { type: "TOOL_CALL_START"; toolCallId: string; toolCallName: string; parentMessageId?: string }
  | { type: "TOOL_CALL_ARGS"; toolCallId: string; delta: string }
  | { type: "TOOL_CALL_END"; toolCallId: string }
  | { type: "TOOL_CALL_RESULT"; toolCallId: string; messageId: string; content: string; metadata?: { isError?: boolean } }
  | { type: "CUSTOM"; name: string; value?: unknown }
);

/** The events of the given types. */
export type EventOf<Type extends AgentEvent["type"]> = Extract<AgentEvent, { type: Type }>;

/** Whether the event ends its run. */
export function isTerminal(event: AgentEvent): event is EventOf<"RUN_FINISHED" | "RUN_ERROR"> {
  return event.type === "RUN_FINISHED" || event.type === "RUN_ERROR";
}

/** The notice that an event carries, if it is one. */
export function noticeOf(event: AgentEvent): Notice | undefined {
  return event.type === "CUSTOM" && event.name === "ambient:notice" ? (event.value as Notice) : undefined;
}
