import type { Condition } from "@ambient-fleet/sdk";
import { Table } from "./Table";
import { Time } from "./Time";

/** Why an object is in its state. */
export function Conditions({ of }: { of: Condition[] }) {
  return (
    <Table
      rows={of}
      keyOf={(condition) => condition.type}
      columns={{
        Condition: (condition) => <strong>{condition.type}: {condition.status}</strong>,
        Reason: (condition) => condition.reason,
        Message: (condition) => <span className="plain">{condition.message}</span>,
        Since: (condition) => <Time at={condition.lastTransitionTime} />,
      }}
    />
  );
}
