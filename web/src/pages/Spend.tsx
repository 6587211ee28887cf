import type { UsageTotal } from "@ambient-fleet/sdk";
import { keepPreviousData } from "@tanstack/react-query";
import { useLive } from "../api";
import { count, dollars } from "../format";
import { Empty } from "../ui/Empty";
import { Choice, ProjectChoice, useParameter } from "../ui/Filters";
import { Loaded } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { Table } from "../ui/Table";
import { useNow } from "../ui/Time";

const periods: [string, string][] = [["7", "7 days"], ["", "30 days"], ["90", "90 days"]];
const dayMs = 86_400_000;
/** The biggest spenders have a colour each, and the rest share the last. */
const colours = 7;

interface Spender {
  name: string;
  colour: number;
  totals: UsageTotal[];
}

const sum = (totals: UsageTotal[], field: "cost_usd" | "calls" | "input_tokens" | "output_tokens" | "unpriced_calls" = "cost_usd") =>
  totals.reduce((total, each) => total + each[field], 0);

function spendersOf(totals: UsageTotal[]): Spender[] {
  const byName = Map.groupBy(totals, ({ project = "", agent }) => `${project}/${agent || "(no agent)"}`);
  return [...byName].sort(([, a], [, b]) => sum(b) - sum(a)).map(([name, totals], rank) => ({ name, totals, colour: Math.min(rank, colours - 1) }));
}

export function Spend() {
  const [project] = useParameter("project");
  const [period] = useParameter("days");
  const length = Math.min(Math.max(Number.parseInt(period) || 30, 1), 366);
  const now = useNow();
  const days = Array.from({ length }, (_, index) => new Date(now - (length - 1 - index) * dayMs).toISOString().slice(0, 10));
  const usage = useLive(
    "getUsage",
    { query: { project_id: project || undefined, by: ["day", "project", "agent"], since: days[0] } },
    { refetchInterval: 10_000, placeholderData: keepPreviousData },
  );
  return (
    <Page title="Spend" actions={<><ProjectChoice /><Choice parameter="days" label="Period" options={periods} /></>}>
      <Loaded query={usage}>
        {({ items, cost_usd }) => {
          if (items.length === 0) return <Empty title="Nothing spent in this period">Every call of the model is counted here, by day and agent. Start an agent, or choose a longer period.</Empty>;
          const spenders = spendersOf(items);
          const unpriced = sum(items, "unpriced_calls");
          return (
            <>
              <div className="card">
                <p className="total">{dollars(cost_usd)} <small>in {count(length, "day")}. A day begins at midnight UTC.</small></p>
                <Chart days={days} spenders={spenders} />
                {unpriced > 0 && <small>This leaves out {count(unpriced, "call")} of models that have no price.</small>}
              </div>
              <Section title="By agent">
                <Table
                  rows={spenders}
                  keyOf={({ name }) => name}
                  columns={{
                    Agent: ({ name, colour }) => <span className="named"><span className={`swatch colour-${colour}`} />{name}</span>,
                    Spent: ({ totals }) => <strong>{dollars(sum(totals))}</strong>,
                    Calls: ({ totals }) => sum(totals, "calls").toLocaleString("en"),
                    "Tokens in": ({ totals }) => sum(totals, "input_tokens").toLocaleString("en"),
                    "Tokens out": ({ totals }) => sum(totals, "output_tokens").toLocaleString("en"),
                  }}
                />
              </Section>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Chart({ days, spenders }: { days: string[]; spenders: Spender[] }) {
  const bars = days.map((day) => {
    const parts = spenders.map((spender) => ({ ...spender, cost: sum(spender.totals.filter((total) => total.day === day)) })).filter(({ cost }) => cost > 0);
    return { day, parts, cost: parts.reduce((total, { cost }) => total + cost, 0) };
  });
  const top = Math.max(...bars.map(({ cost }) => cost), 0.01);
  const date = (day = "") => new Date(day).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
  return (
    <div className="chart">
      <div className="scale"><span>{dollars(top)}</span><span>{dollars(top / 2)}</span><span>{dollars(0)}</span></div>
      <div className="bars" role="group" aria-label="Spend by day">
        {bars.map(({ day, parts, cost }) => {
          const told = [`${date(day)}: ${dollars(cost)}`, ...parts.map((part) => `${part.name}: ${dollars(part.cost)}`)].join("\n");
          return (
            <div key={day} role="img" aria-label={told} title={told}>
              {parts.map((part) => <div key={part.name} className={`colour-${part.colour}`} style={{ height: `${(100 * part.cost) / top}%` }} />)}
            </div>
          );
        })}
      </div>
      <div className="dates"><span>{date(days[0])}</span><span>{date(days[Math.floor(days.length / 2)])}</span><span>{date(days.at(-1))}</span></div>
    </div>
  );
}
