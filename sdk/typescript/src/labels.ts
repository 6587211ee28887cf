import type { Changes } from "../../../gen/typescript/types.gen.js";

/**
 * Sets some labels or annotations and removes others, as a patch's label_changes or annotation_changes.
 * The rest stay, whoever else is changing them.
 */
export function changes(set: Record<string, string>, ...remove: string[]): Changes {
  return { ...Object.fromEntries(remove.map((key) => [key, null])), ...set };
}
