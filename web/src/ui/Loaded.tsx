import type { UseQueryResult } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { reasonOf, statusOf } from "../api";
import { Page } from "./Page";

interface Props<T> {
  query: UseQueryResult<T>;
  /** Surrounds what is drawn in place of the data. */
  frame?: (notice: ReactNode) => ReactNode;
  children: (data: T) => ReactNode;
}

/** Draws what a read gave, or why it gave nothing. Through an outage it keeps what it had. */
export function Loaded<T>({ query, frame = (notice) => notice, children }: Props<T>) {
  const failure = useFailure(query);
  const gone = [403, 404].includes(statusOf(failure) ?? 0);
  if (query.data !== undefined && !gone) return children(query.data);
  return frame(failure ? <p className="problem" role="alert">{reasonOf(failure)}</p> : <p className="loading" role="status">Loading…</p>);
}

/** Why a read last failed. A query without data forgets its error while it tries again, which would flicker. */
function useFailure(query: UseQueryResult): Error | null {
  const [failure, setFailure] = useState(query.error);
  if (!query.isPending && query.error !== failure) setFailure(query.error);
  return query.error ?? (query.isPending && query.errorUpdateCount > 0 ? failure : null);
}

/** A page about one object. Until that has been read, a plain page stands in. */
export function LoadedPage<T>({ title, query, children }: Props<T> & { title: string }) {
  return <Loaded query={query} frame={(notice) => <Page title={title}>{notice}</Page>}>{children}</Loaded>;
}
