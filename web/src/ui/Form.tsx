import { useEffect, useId, useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { reasonOf } from "../api";
import { useChange } from "./Action";

export type Field<Body> = NamedField<keyof Body & string>;

interface NamedField<Name> {
  name: Name;
  label: string;
  /** The default is a line of text. An amount that is cleared becomes null, and a count zero. */
  kind?: "lines" | "long" | "code" | "secret" | "amount" | "count" | "switch" | "pairs";
  options?: string[];
  required?: boolean;
  placeholder?: string;
  help?: string;
  /** Folded away until it is asked for. */
  rare?: boolean;
}

interface Props<Body> {
  title: string;
  submit: string;
  fields: Field<Body>[];
  /** The object to edit. Then only what changed is sent, so that another's edit of other fields stays. */
  editing?: object;
  defaults?: Partial<Body>;
  save: (body: Body) => Promise<unknown>;
}

/** A button that opens a form. While something else stands instead of the button, a form that is open stays so. */
export function FormButton<Body>({ className, instead, children, ...form }: Props<Body> & { className?: string; instead?: ReactNode; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      {instead || <button className={className} onClick={() => { setOpen(true); }}>{children}</button>}
      {open && <Form {...form} onClose={() => { setOpen(false); }} />}
    </>
  );
}

type Entered = Record<string, string | boolean | undefined>;

function toBody<Body>(fields: Field<Body>[], entered: Entered, before: Entered): Body {
  const changed = fields.filter(({ name }) => (entered[name] ?? "") !== (before[name] ?? ""));
  return Object.fromEntries(changed.map(({ name, kind }) => {
    const value = entered[name];
    if (kind === "amount") return [name, value ? Number(value) : null];
    if (kind === "pairs") return [name, toPairs(String(value))];
    return [name, kind === "count" ? Number(value) : value];
  })) as Body;
}

function toPairs(text: string): Record<string, string> {
  return Object.fromEntries(text.split("\n").filter((line) => line.trim()).map((line) => {
    const at = line.indexOf("=");
    if (at < 0) throw new Error(`“${line}” has no =: write each line as key=value`);
    return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
  }));
}

function toEntered<Body>(fields: Field<Body>[], object: object = {}): Entered {
  const values = object as Record<string, string | number | boolean | null | undefined>;
  return Object.fromEntries(fields.map(({ name, kind }) => {
    if (kind === "pairs") return [name, Object.entries(values[name] ?? {}).map((pair) => pair.join("=")).join("\n")];
    const value = kind === "count" && values[name] === 0 ? undefined : (values[name] ?? undefined);
    return [name, typeof value === "number" ? String(value) : value];
  }));
}

function Form<Body>({ title, submit, fields, editing, defaults, save, onClose }: Props<Body> & { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const [initial] = useState(() => toEntered(fields, editing ?? defaults));
  const [entered, setEntered] = useState(initial);
  const close = () => dialog.current?.close();
  const change = useChange(async () => save(toBody(fields, entered, editing ? initial : {})).then(close));
  useEffect(() => dialog.current?.showModal(), []);
  const draw = (field: Field<Body>) => (
    <Control key={field.name} field={field} value={entered[field.name]} set={(value) => { setEntered({ ...entered, [field.name]: value }); }} />
  );
  // Not onCancel, which a browser lets a page refuse only once in a row.
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Escape") return;
    event.preventDefault();
    if (entered === initial || confirm("Discard what you entered?")) close();
  }
  const rare = fields.filter((field) => field.rare);
  return (
    <dialog
      ref={dialog}
      aria-labelledby={heading}
      onClose={onClose}
      onKeyDown={onKeyDown}
    >
      <form onSubmit={(event) => { event.preventDefault(); if (!change.isPending) change.mutate(); }}>
        <h2 id={heading}>{title}</h2>
        <div className="fields">
          {fields.filter((field) => !field.rare).map(draw)}
          {rare.length > 0 && <details><summary>More settings</summary>{rare.map(draw)}</details>}
        </div>
        <div className="decision">
          {change.error && <p className="problem" role="alert">{reasonOf(change.error)}</p>}
          <div className="actions">
            <button type="button" onClick={close}>Cancel</button>
            <button className="primary" aria-disabled={change.isPending}>{submit}</button>
          </div>
        </div>
      </form>
    </dialog>
  );
}

function Control<Body>({ field, value, set }: { field: Field<Body>; value: Entered[string]; set: (value: string | boolean) => void }) {
  const id = useId();
  const { kind, label, options, required, placeholder, help } = field;
  const named = { id, "aria-describedby": help && `${id}-help` };
  const text = { ...named, required, value: String(value ?? ""), onChange: (event: { target: { value: string } }) => { set(event.target.value); } };
  function input() {
    if (options) return <select {...text}><option value="">{placeholder ?? "Choose…"}</option>{options.map((option) => <option key={option}>{option}</option>)}</select>;
    switch (kind) {
      case "switch":
        return <input {...named} type="checkbox" checked={value === true} onChange={(event) => { set(event.target.checked); }} />;
      case "lines":
      case "long":
        return <textarea {...text} rows={kind === "long" ? 5 : 2} placeholder={placeholder} />;
      case "pairs":
        return <textarea {...text} rows={2} className="code" placeholder={placeholder} spellCheck={false} />;
      case "secret": // not a password input, which would join the lines of a key or a kubeconfig
        return <textarea {...text} rows={3} className="secret" autoComplete="off" spellCheck={false} />;
      case "amount":
      case "count":
        return <input {...text} type="number" min={0} step={kind === "count" ? 1 : "any"} placeholder={placeholder} />;
      default:
        return <input {...text} className={kind} placeholder={placeholder} autoComplete="off" autoCapitalize="off" spellCheck={false} />;
    }
  }
  return (
    <div className={kind === "switch" ? "field switch" : "field"}>
      <label htmlFor={id}>{label}</label>
      {input()}
      {help && <small id={`${id}-help`}>{help}</small>}
    </div>
  );
}
