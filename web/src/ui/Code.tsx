import { diffLines } from "diff";
import { useMemo, useState, type ReactNode } from "react";
import { count, unmasked } from "../format";

const firstLines = 24;

function linesOf(text: string): string[] {
  return text === "" ? [] : unmasked(text).replace(/\n$/, "").split("\n");
}

/** Shows the first lines, and the rest on request. */
function Lines({ total, whole, className, draw }: { total: number; whole?: boolean; className?: string; draw: (shown: number) => ReactNode }) {
  const [all, setAll] = useState(whole);
  const cut = !all && total > firstLines;
  return (
    <div className="code">
      <pre className={className}>{draw(cut ? firstLines : total)}</pre>
      {cut && <button className="more" onClick={() => { setAll(true); }}>Show all {count(total, "line")}</button>}
    </div>
  );
}

export function Code({ children: text, whole }: { children: string; whole?: boolean }) {
  const lines = useMemo(() => linesOf(text), [text]);
  return <Lines total={lines.length} whole={whole} draw={(shown) => lines.slice(0, shown).join("\n")} />;
}

export function Diff({ before, after, whole }: { before: string; after: string; whole?: boolean }) {
  const lines = useMemo(() => {
    // Past this many changes a search for the shortest diff would freeze the page.
    const changes = diffLines(before, after, { maxEditLength: 1000, ignoreNewlineAtEof: true }) ??
      [{ value: before, removed: true, added: false }, { value: after, removed: false, added: true }];
    return changes.flatMap(({ value, added, removed }) => {
      const Line = added ? "ins" : removed ? "del" : "span";
      return linesOf(value).map((text) => ({ text, Line } as const));
    });
  }, [before, after]);
  return <Lines className="diff" total={lines.length} whole={whole} draw={(shown) => lines.slice(0, shown).map(({ text, Line }, index) => <Line key={index}>{text}{"\n"}</Line>)} />;
}
