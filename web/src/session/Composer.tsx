import type { Session } from "@ambient-fleet/sdk";
import { SendHorizontal } from "lucide-react";
import { useRef, useState, type KeyboardEvent } from "react";
import { api, randomText } from "../api";
import { isActive } from "../state";
import { complain, useChange } from "../ui/Action";

/** Starts a session again if it has ended, or once it has if it is stopping. */
async function resume(path: { session_id: string }): Promise<void> {
  const { phase } = await api.getSession({ path });
  if (phase === "Stopping") await new Promise((wake) => setTimeout(wake, 250)).then(() => resume(path));
  else if (!isActive(phase)) await api.startSession({ path });
}

export function Composer({ session, onSent }: { session: Session; onSent: () => void }) {
  // What is typed outlasts a reload or a look at another page.
  const storageKey = `ambient.unsent.${session.id}`;
  const [text, setText] = useState(() => sessionStorage.getItem(storageKey) ?? "");
  function write(next: string) {
    setText(next);
    sessionStorage.setItem(storageKey, next);
  }
  // Sending again after a lost answer has the same key, so the agent gets the message once.
  const attempt = useRef({ text: "", key: "" });
  const resumes = !isActive(session.phase) && !session.asleep;
  const sending = useChange(async (payload: string) => {
    if (attempt.current.text !== payload) attempt.current = { text: payload, key: randomText() };
    const path = { session_id: session.id };
    await api.pushSessionMessage({ path, body: { payload }, headers: { "Idempotency-Key": attempt.current.key } });
    await resume(path);
    attempt.current = { text: "", key: "" };
    write((sessionStorage.getItem(storageKey) ?? "").replace(payload, "").trimStart());
    onSent();
  }, complain);
  function send() {
    if (text.trim() && !sending.isPending) sending.mutate(text);
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    send();
  }
  return (
    <div className="composer">
      <textarea
        aria-label="Message"
        rows={1}
        placeholder={resumes ? "Write to resume this session" : "Write to the agent"}
        value={text}
        onChange={(event) => write(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <button className="primary icon" aria-label="Send" title="Enter sends; Shift and Enter starts a line" aria-disabled={sending.isPending} onClick={send}><SendHorizontal /></button>
    </div>
  );
}
