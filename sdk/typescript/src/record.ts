/** The JSON payload of a tool_use message: a call that the agent made. */
export interface ToolUse {
  id: string;
  name: string;
  input: unknown;
  /** The input is not the call's own object but a string holding its beginning. */
  truncated?: boolean;
}

/** The JSON payload of a tool_result message: what a call returned. */
export interface ToolResult {
  tool_use_id: string;
  content: string;
  is_error?: boolean;
  truncated?: boolean;
}

/** The JSON payload of a system or an error message. An error message ends its run. */
export interface Notice {
  code: string;
  message: string;
  /** The id of the approval that the notice is about. */
  approval?: string;
}
