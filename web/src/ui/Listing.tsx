import { keepPreviousData, type UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useLive, type Input, type Operation, type Output } from "../api";
import { useParameter } from "./Filters";
import { Loaded } from "./Loaded";
import { Table, type Columns } from "./Table";

interface List<Row> {
  items: Row[];
  total: number;
}
type ListOperation = { [K in Operation]: Output<K> extends List<{ id: string }> ? K : never }[Operation];
type RowOf<K extends ListOperation> = Output<K> extends List<infer Row> ? Row & { id: string } : never;

interface PagedProps<K extends ListOperation> {
  of: K;
  input: Input<K>;
  size?: number;
  empty: ReactNode;
  children: (rows: RowOf<K>[]) => ReactNode;
}

/** One page of a list, kept fresh. The page's number is in the address. */
export function Paged<K extends ListOperation>({ of, input, size = 50, empty, children }: PagedProps<K>) {
  const [asked, setPage] = useParameter("page");
  const page = Math.max(1, Number.parseInt(asked) || 1);
  const { query } = input as { query?: object };
  const list = useLive(of, { ...input, query: { ...query, page, size } }, { placeholderData: keepPreviousData }) as UseQueryResult<List<RowOf<K>>>;
  return (
    <Loaded query={list}>
      {({ items, total }) => total === 0 ? empty : (
        <>
          {children(items)}
          {(total > size || page > 1) && (
            <div className="pager">
              <span className="muted">Page {page} of {Math.ceil(total / size).toLocaleString("en")}</span>
              <button disabled={page === 1} onClick={() => { setPage(String(page - 1)); }}>Previous</button>
              <button disabled={page * size >= total} onClick={() => { setPage(String(page + 1)); }}>Next</button>
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

/** A list as a table. */
export function Listing<K extends ListOperation>({ columns, ...list }: Omit<PagedProps<K>, "children"> & { columns: Columns<RowOf<K>> }) {
  return <Paged {...list}>{(rows) => <Table rows={rows} columns={columns} keyOf={(row) => row.id} />}</Paged>;
}
