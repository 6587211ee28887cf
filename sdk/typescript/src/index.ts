export type * from "../../../gen/typescript/types.gen.js";
export { isTerminal, noticeOf, type AgentEvent, type EventOf, type Interrupt } from "./agui.js";
export { Ambient, type EventOptions, type MessageOptions } from "./client.js";
export { AmbientError } from "./error.js";
export { changes } from "./labels.js";
export { all } from "./paging.js";
export type { StreamOptions } from "./reconnect.js";
export type { Notice, ToolResult, ToolUse } from "./record.js";
export type { Config, Input } from "./transport.js";
