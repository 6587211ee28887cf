import type { Budgeted, StringMap } from "@ambient-fleet/sdk";
import { dollars } from "../format";
import type { Field } from "../ui/Form";

/** The fields that several kinds have. */
export const description: Field<{ description?: unknown }> = { name: "description", label: "Description", kind: "lines" };

export const labels: Field<{ labels?: StringMap }> = { name: "labels", label: "Labels", kind: "pairs", rare: true, placeholder: "team=web", help: "One key=value on each line." };

export const budget: Field<Budgeted>[] = [
  { name: "budget_usd", label: "Budget in US dollars", kind: "amount", rare: true, placeholder: "No cap" },
  { name: "budget_period", label: "Budget period", options: ["day", "month"], rare: true, placeholder: "Default (month)" },
];

export const approvalPolicy: Field<{ approval_policy?: unknown }> = {
  name: "approval_policy", label: "Approval policy", kind: "code", rare: true,
  placeholder: 'tool.name == "Bash"', help: "A CEL expression that is true of the tool calls that need a person.",
};

export function budgetOf({ budget_usd: cap, budget_period: period }: Budgeted): string | undefined {
  return cap == null ? undefined : `${dollars(cap)} a ${period || "month"}`;
}
