export interface Schema {
  $ref?: string;
  type?: string;
  description?: string;
  enum?: string[];
  required?: string[];
  properties?: Record<string, Schema>;
  items?: Schema;
  "x-wire"?: string;
}

interface Parameter {
  $ref?: string;
  name: string;
  in: string;
  required?: boolean;
  description?: string;
  schema: Schema;
}

type Content = Record<string, { schema: Schema }>;

interface Declared {
  operationId: string;
  summary: string;
  description?: string;
  parameters?: Parameter[];
  requestBody?: { content: Content };
  responses: Record<string, { description: string; content?: Content }>;
  "x-permission": { needs?: string; on: string };
  "x-cli": { commands: string[] };
}

export interface Operation extends Declared {
  method: string;
  path: string;
  parameters: Parameter[];
}

interface Document {
  paths: Record<string, Record<string, Declared> & { parameters?: Parameter[] }>;
  components: { schemas: Record<string, Schema>; parameters: Record<string, Parameter> };
}

/** The API as its server describes it. */
export interface Description {
  operations: Operation[];
  resolve: (schema: Schema) => Schema;
}

export const basePath = "/api/ambient/v1";

export const nameOf = (ref = ""): string => ref.slice(ref.lastIndexOf("/") + 1);

export async function readDescription(): Promise<Description> {
  const response = await fetch(`${basePath}/openapi.json`);
  if (!response.ok) throw new Error(`the server answered ${response.status} when asked for its schema`);
  const { paths, components } = (await response.json()) as Document;
  const operations = Object.entries(paths).flatMap(([path, { parameters: shared = [], ...methods }]) =>
    Object.entries(methods).map(([method, declared]) => ({
      ...declared,
      method: method.toUpperCase(),
      path,
      parameters: [...shared, ...(declared.parameters ?? [])].map((parameter) => components.parameters[nameOf(parameter.$ref)] ?? parameter),
    })),
  );
  return { operations, resolve: (schema) => components.schemas[nameOf(schema.$ref)] ?? schema };
}
