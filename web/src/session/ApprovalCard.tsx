import type { Approval, ApprovalList, Decision } from "@ambient-fleet/sdk";
import type { UseQueryResult } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { api, useLive } from "../api";
import { unmasked } from "../format";
import { Action } from "../ui/Action";
import { Time } from "../ui/Time";
import { Arguments } from "./ToolCall";
import { fieldsOf, parse } from "./transcript";

/** The approvals that wait, in all that the user may see or in one session. */
export function usePendingApprovals(sessionId?: string): UseQueryResult<ApprovalList> {
  return useLive("listApprovals", { query: { status: "pending", session_id: sessionId, orderBy: "created_at" } });
}

interface Question {
  text: string;
  several: boolean;
  options: { label: string; description: string }[];
}

function questionsOf(approval: Approval): Question[] {
  const list = (value: unknown) => (Array.isArray(value) ? value.map(fieldsOf) : []);
  return list(approval.tool_name === "AskUserQuestion" && parse(approval.tool_input).questions).map(({ question, multiSelect, options }) => ({
    text: String(question),
    several: multiSelect === true,
    options: list(options).map(({ label, description }) => ({ label: String(label), description: String(description ?? "") })),
  }));
}

const separator = ", ";

function Ask({ question, answer, set }: { question: Question; answer: string; set: (answer: string) => void }) {
  const [pressed, setPressed] = useState<string[]>([]);
  const chosen = answer === pressed.join(separator) ? pressed : [];
  function choose(label: string) {
    const others = question.several ? chosen.filter((other) => other !== label) : [];
    const next = chosen.includes(label) ? others : [...others, label];
    setPressed(next);
    set(next.join(separator));
  }
  return (
    <fieldset>
      <legend>{unmasked(question.text)}</legend>
      <div className="options">
        {question.options.map(({ label, description }, index) => (
          <button key={index} aria-pressed={chosen.includes(label)} onClick={() => choose(label)}>
            <strong>{unmasked(label)}</strong>
            <small>{unmasked(description)}</small>
          </button>
        ))}
      </div>
      <input aria-label="Your answer" placeholder="Or an answer of your own" value={answer} onChange={(event) => set(event.target.value)} />
    </fieldset>
  );
}

/** A tool call or a question that waits, with all that is needed to decide it. */
export function ApprovalCard({ approval, who }: { approval: Approval; who: ReactNode }) {
  const [message, setMessage] = useState("");
  const [answers, setAnswers] = useState(new Map<string, string>());
  const questions = questionsOf(approval);
  const asks = questions.length > 0;
  const decision = (body: Decision) => ({ path: { approval_id: approval.id }, body });
  return (
    <div className="card approval" role="group" aria-label="Approval">
      <div className="heading">
        <strong>{who} {asks ? "has a question" : <>wants to use {unmasked(approval.tool_name)}</>}</strong>
        <small className="actions">Expires <Time at={approval.expires_at} /></small>
      </div>
      {asks ? questions.map((question, index) => (
        <Ask key={index} question={question} answer={answers.get(question.text) ?? ""} set={(answer) => setAnswers(new Map(answers).set(question.text, answer))} />
      )) : (
        <>
          <p className="muted">{approval.reason}</p>
          <Arguments name={approval.tool_name} input={parse(approval.tool_input)} whole />
        </>
      )}
      <div className="decide">
        <Action className="primary" run={() => api.approve(decision(asks ? { answers: Object.fromEntries(answers) } : {}))}>{asks ? "Answer" : "Approve"}</Action>
        <Action run={() => api.deny(decision({ message }))}>{asks ? "Decline" : "Deny"}</Action>
        {!asks && <input aria-label="Why you deny it" placeholder="If you deny it, tell the agent why" value={message} onChange={(event) => setMessage(event.target.value)} />}
      </div>
    </div>
  );
}
