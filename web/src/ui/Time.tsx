import { useQuery } from "@tanstack/react-query";
import { fromNow, moment } from "../format";

/** The time, on one clock for the whole page. */
export function useNow(): number {
  return useQuery({ queryKey: ["now"], queryFn: () => Date.now(), initialData: () => Date.now(), staleTime: 5000, refetchInterval: 10_000 }).data;
}

export function Time({ at }: { at: string | null | undefined }) {
  const now = useNow();
  return at ? <time dateTime={at} title={moment(at)}>{fromNow(at, now)}</time> : <span className="muted">never</span>;
}
