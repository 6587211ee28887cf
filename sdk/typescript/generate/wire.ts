import type { Encoded } from "../src/wire.js";
import { nameOf, type Document, type Schema } from "./openapi.js";

const text: Schema = { type: "string" };
const mapOf = (value: Schema): Schema => ({ type: "object", additionalProperties: value });
const listOf = (item: Schema): Schema => ({ type: "array", items: item });
const named = (name: string): Schema => ({ $ref: `#/components/schemas/${name}` });

/** What a field of each x-wire kind holds once it is decoded. */
const decoded: Record<string, Schema> = {
  StringMap: mapOf(text),
  StringList: listOf(text),
  Changes: mapOf({ ...text, nullable: true }),
  Conditions: listOf(named("Condition")),
  MCPServers: mapOf(named("MCPServerConfig")),
  Document: { oneOf: [mapOf({}), listOf({})] },
};

const elements: Record<string, Schema> = {
  Condition: {
    description: "One statement of why an object is in its state.",
    type: "object",
    required: ["type", "status"],
    properties: { type: text, status: text, reason: text, message: text, lastTransitionTime: text },
  },
  MCPServerConfig: {
    description: "Either a url with any headers, or a command with any args and env.",
    type: "object",
    properties: { url: text, headers: mapOf(text), command: text, args: listOf(text), env: mapOf(text) },
  },
};

/** The document as the SDK's users see it, with typed values in place of strings of JSON. */
export function withDecodedFields(document: Document): Document {
  const schemas = { ...document.components.schemas, ...elements };
  for (const [name, { description, nullable, "x-wire": kind }] of Object.entries(schemas)) {
    if (!kind) continue;
    if (!decoded[kind]) throw new Error(`${name} has the unknown x-wire ${kind}: give it a type in ${import.meta.filename}`);
    schemas[name] = { ...decoded[kind], description, nullable };
  }
  return structuredClone({ ...document, components: { ...document.components, schemas } });
}

/** Finds the x-wire fields in a value of this schema. */
export function encodedFields(document: Document, schema: Schema | undefined): Encoded | undefined {
  if (!schema) return undefined;
  if (schema["x-wire"]) return true;
  if (schema.$ref) return encodedFields(document, document.components.schemas[nameOf(schema.$ref)]);
  if (schema.items) return encodedFields(document, schema.items);
  const fields = Object.entries(schema.properties ?? {}).flatMap(([name, property]) => {
    const encoded = encodedFields(document, property);
    return encoded ? [[name, encoded] as const] : [];
  });
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}
