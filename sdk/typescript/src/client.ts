import { Operations } from "../../../gen/typescript/operations.gen.js";
import type { SessionMessage } from "../../../gen/typescript/types.gen.js";
import { isTerminal, type AgentEvent } from "./agui.js";
import { AmbientError } from "./error.js";
import { History } from "./history.js";
import { reconnecting, type StreamOptions } from "./reconnect.js";
import { Transport, type Config, type Input, type Route } from "./transport.js";

export interface MessageOptions extends StreamOptions {
  /** Only messages after this one. */
  afterSeq?: number;
}

export interface EventOptions extends StreamOptions {
  /** The user message whose run comes first. The default is the newest. */
  seq?: number;
  /** Go on to later runs, without end. */
  follow?: boolean;
}

const messageStream: Route = { method: "GET", path: "/sessions/{session_id}/messages", returns: "events" };

/** The codes with which a server ends a run that it has lost sight of. The run may go on, and the next connection tells. */
const streamFaults: (string | undefined)[] = ["RunnerLost", "StreamFailed"];

/** The seq of a session's first message. */
const startContextSeq = 1;

/** A client of one server. It sets no deadline of its own: pass a signal. */
export class Ambient extends Operations {
  readonly #transport: Transport;

  constructor(config: Config) {
    super();
    this.#transport = new Transport(config);
  }

  protected call<Output>(route: Route, input?: Input): Promise<Output> {
    return this.#transport.call(route, input) as Promise<Output>;
  }

  /** Yields a session's messages, each once and in order, and waits for more. */
  async *followMessages(sessionId: string, { afterSeq = 0, ...options }: MessageOptions = {}): AsyncGenerator<SessionMessage, void> {
    const connect = (): Promise<AsyncIterable<SessionMessage>> =>
      this.call(messageStream, { path: { session_id: sessionId }, query: { after_seq: afterSeq }, signal: options.signal });
    for await (const message of reconnecting(connect, options)) {
      afterSeq = message.seq;
      yield message;
    }
  }

  /** Yields each event of a run once, up to RUN_FINISHED or RUN_ERROR. A tool call is yielded when it is complete. */
  async *followEvents(sessionId: string, { seq = 0, follow = false, ...options }: EventOptions = {}): AsyncGenerator<AgentEvent, void> {
    const history = new History(seq);
    const connect = async (): Promise<AsyncIterable<AgentEvent>> => {
      const query = { seq: history.seq || undefined, follow };
      return unseen(await this.streamSessionEvents({ path: { session_id: sessionId }, query, signal: options.signal }), history);
    };
    for await (const event of reconnecting(connect, options)) {
      yield event;
      if (!follow && isTerminal(event)) return;
    }
  }

  /**
   * Starts an agent with a prompt, and yields the events of the run that answers it.
   * An agent that is already active gets the prompt as a message. RUN_STARTED has the session's id as threadId.
   */
  async *run(project: string, agent: string, prompt: string, options: StreamOptions = {}): AsyncGenerator<AgentEvent, void> {
    if (!prompt.trim()) throw new TypeError("the prompt is empty: say what the agent is to do");
    const { signal } = options;
    const { session, created } = await this.startAgent({ path: { project_id: project, agent_id: agent }, body: { prompt }, signal });
    const seq = created ? startContextSeq : (await this.pushSessionMessage({ path: { session_id: session.id }, body: { payload: prompt }, signal })).seq;
    yield* this.followEvents(session.id, { ...options, seq });
  }
}

/** A server can only replay a run from its beginning, so this leaves out what earlier connections brought. */
async function* unseen(events: AsyncIterable<AgentEvent>, history: History): AsyncGenerator<AgentEvent, void> {
  history.rewind();
  for await (const event of events) {
    if (event.type === "RUN_ERROR" && streamFaults.includes(event.code)) throw new AmbientError(0, event.message);
    yield* history.add(event);
  }
}
