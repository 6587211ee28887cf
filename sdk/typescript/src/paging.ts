interface Paged {
  query?: { page?: number };
}

/**
 * Yields the items of every page of a list, from the first, asking for one page at a time:
 * `all(ambient.listAgents, { path: { project_id } })`.
 * Pages are counted by position, so a list that changes meanwhile may skip or repeat an item.
 */
export async function* all<Arguments extends [input?: Paged], Item>(
  list: (...input: Arguments) => Promise<{ items: Item[]; total: number }>,
  ...[input]: NoInfer<Arguments>
): AsyncGenerator<Item, void> {
  for (let page = 1, seen = 0; ; page++) {
    const { items, total } = await list(...([{ ...input, query: { ...input?.query, page } }] as unknown as Arguments));
    yield* items;
    seen += items.length;
    if (items.length === 0 || seen >= total) return;
  }
}
