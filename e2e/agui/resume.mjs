// Has AG-UI's own client send a message, and answer the interrupt once the session is in a phase:
// node resume.mjs SESSION_URL MESSAGE PHASE PAYLOAD
// It prints the interrupt, and the conversation as that client has put it together.
import { setTimeout } from "node:timers/promises";
import { HttpAgent } from "@ag-ui/client";

const [url, content, phase, payload] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${process.env.AMBIENT_TOKEN}` };
const agent = new HttpAgent({ url: `${url}/run`, headers });
let outcome;
const subscriber = { onRunFinishedEvent: ({ event }) => void (outcome = event.outcome) };

agent.addMessage({ id: crypto.randomUUID(), role: "user", content });
await agent.runAgent({}, subscriber);
const [{ id, reason }] = outcome.interrupts;
console.log(`${outcome.type}: ${reason}`);

while ((await (await fetch(url, { headers })).json()).phase !== phase) await setTimeout(100);
await agent.runAgent({ resume: [{ interruptId: id, status: "resolved", payload: JSON.parse(payload) }] }, subscriber);
for (const { role, content, toolCalls = [] } of agent.messages) {
  if (content) console.log(`${role}: ${content}`);
  for (const call of toolCalls) console.log(`call: ${call.function.arguments}`);
}
console.log(outcome.type);
