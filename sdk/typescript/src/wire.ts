/** Marks the fields that arrive as strings of JSON. The marks of a list are those of its items. */
export type Encoded = true | { readonly [field: string]: Encoded };

/** Parses the marked fields of a response. Requests need no such step: the server takes plain values. */
export function decode(value: unknown, encoded: Encoded | undefined): unknown {
  if (!encoded || value === null) return value;
  if (encoded === true) return typeof value === "string" ? JSON.parse(value || "null") : value;
  if (Array.isArray(value)) return value.map((item) => decode(item, encoded));
  return Object.fromEntries(Object.entries(value as object).map(([field, inner]) => [field, decode(inner, encoded[field])]));
}
