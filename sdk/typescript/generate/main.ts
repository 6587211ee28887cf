// Rewrites gen/typescript from the bundled OpenAPI document.
import { readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { createClient } from "@hey-api/openapi-ts";
import type { Document } from "./openapi.js";
import { operationsSource } from "./operations.js";
import { withDecodedFields } from "./wire.js";

const gen = path.join(import.meta.dirname, "../../../gen");
const document = JSON.parse(await readFile(`${gen}/openapi/openapi.json`, "utf8")) as Document;

await createClient({
  input: { ...withDecodedFields(document) },
  output: { path: `${gen}/typescript`, entryFile: false },
  // Requests have schemas of their own already.
  parser: { transforms: { readWrite: false } },
  plugins: [{ name: "@hey-api/typescript", definitions: { case: "preserve" } }],
  logs: { level: "silent", file: false },
});
await writeFile(`${gen}/typescript/operations.gen.ts`, operationsSource(document));
