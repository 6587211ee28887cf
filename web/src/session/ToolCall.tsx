import { Check, ChevronRight, CircleSlash, LoaderCircle, TriangleAlert } from "lucide-react";
import { unmasked } from "../format";
import { Code, Diff } from "../ui/Code";
import { fieldsOf, type Call } from "./transcript";

/** The arguments that say most about a call, best first. */
const telling = ["command", "file_path", "notebook_path", "pattern", "url", "query", "description", "prompt"];

/** Where a local runner's workspace is, or a pod's. */
const workspace = /^(\S*\/sessions\/\w{27}|\/session)\/workspace\/(?=.)/;

function gistOf(input: unknown): string {
  const fields = fieldsOf(input);
  const gist = [...telling.map((name) => fields[name]), ...Object.values(fields)].find((value) => typeof value === "string") ?? "";
  return unmasked(gist.replace(workspace, "").slice(0, 300));
}

/** The text before and after, if the tool changes a file. */
function changeOf(name: string, input: unknown): { before: string; after: string; others: object } | undefined {
  const { old_string: before, new_string: after, content, ...others } = fieldsOf(input);
  if (name === "Edit" && typeof before === "string" && typeof after === "string") return { before, after, others: { ...others, content } };
  if (name === "Write" && typeof content === "string") return { before: "", after: content, others: { ...others, old_string: before, new_string: after } };
  return undefined;
}

/** Every argument of a call. An approval shows them whole, with no lines folded away. */
export function Arguments({ name, input, whole }: { name: string; input: unknown; whole?: boolean }) {
  if (typeof input === "string") return <Code whole={whole}>{input}</Code>;
  const change = changeOf(name, input);
  const given = Object.entries(fieldsOf(change?.others ?? input)).filter(([, value]) => value !== undefined);
  return (
    <>
      <dl className="arguments">
        {given.map(([key, value]) => (
          <div key={key}>
            <dt>{unmasked(key)}</dt>
            <dd><Code whole={whole}>{typeof value === "string" ? value : JSON.stringify(value, null, 2)}</Code></dd>
          </div>
        ))}
      </dl>
      {change && <Diff before={change.before} after={change.after} whole={whole} />}
    </>
  );
}

function Outcome({ call, active }: { call: Call; active: boolean }) {
  if (call.result?.is_error) return <TriangleAlert className="bad" role="img" aria-label="Failed" />;
  if (call.result) return <Check className="good" role="img" aria-label="Done" />;
  if (active && !call.abandoned) return <LoaderCircle className="turning" role="img" aria-label="Not finished" />;
  return <CircleSlash role="img" aria-label="No result" />;
}

interface Props {
  call: Call;
  active: boolean;
  /** Whether the reader has opened or closed it. An edit starts open, and any other call closed. */
  flipped: boolean;
  flip: () => void;
}

export function ToolCall({ call, active, flipped, flip }: Props) {
  const { name, input } = call.use;
  const change = changeOf(name, input);
  const open = flipped !== (change !== undefined);
  return (
    <div className="tool">
      <button aria-expanded={open} onClick={flip}>
        <ChevronRight className="chevron" />
        <strong>{unmasked(name)}</strong>
        <code className="clip" title={gistOf(input)}>{gistOf(input)}</code>
        <Outcome call={call} active={active} />
      </button>
      {open && change && !call.result?.is_error ? <div className="unfolded"><Diff before={change.before} after={change.after} /></div> : open && (
        <div className="unfolded">
          <Arguments name={name} input={input} />
          {call.result && <dl className="arguments"><div><dt>{call.result.is_error ? "error" : "result"}</dt><dd><Code>{call.result.content || "(nothing)"}</Code></dd></div></dl>}
        </div>
      )}
    </div>
  );
}
