import type { ReactNode } from "react";

/** How to draw each cell of a row, by its column's name. A column named Actions shows no name. */
export type Columns<Row> = Record<string, (row: Row) => ReactNode>;

export function Table<Row>({ rows, columns, keyOf, className = "" }: { rows: Row[]; columns: Columns<Row>; keyOf: (row: Row) => string; className?: string }) {
  return (
    <table className={`rows ${className}`}>
      <thead>
        <tr>
          {Object.keys(columns).map((name) => <th key={name} scope="col"><span className={name === "Actions" ? "unseen" : undefined}>{name}</span></th>)}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {Object.entries(columns).map(([name, draw]) => <td key={name} data-column={name}>{draw(row)}</td>)}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
