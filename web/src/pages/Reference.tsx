import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { Empty } from "../ui/Empty";
import { Facts } from "../ui/Facts";
import { SearchBox, useParameter } from "../ui/Filters";
import { LoadedPage } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { Table } from "../ui/Table";
import { basePath, nameOf, readDescription, type Description, type Operation, type Schema } from "./openapi";

export function Reference({ operation: id }: { operation?: string }) {
  const query = useQuery({ queryKey: ["schema"], queryFn: readDescription, staleTime: Infinity, refetchInterval: false });
  return (
    <LoadedPage title="API" query={query}>
      {(api) => {
        const operation = api.operations.find(({ operationId }) => operationId === id);
        return operation ? <OperationPage api={api} operation={operation} /> : <Index api={api} />;
      }}
    </LoadedPage>
  );
}

const route = ({ method, path }: Operation) => <code className="route"><b>{method}</b> {path}</code>;

/** The kind of object that a path is about, such as "Agents". */
function groupOf({ path }: Operation): string {
  const group = path.replace(/^\/projects\/\{project_id\}(?=\/(agents|scheduled-sessions))/, "").split("/")[1] ?? "";
  return group.replace(/[-_]/g, " ").replace(/^api|^oauth|^./, (start) => start.toUpperCase());
}

function Index({ api }: { api: Description }) {
  const text = useParameter("q")[0].toLowerCase();
  const found = api.operations.filter(({ operationId, summary, path }) => `${operationId} ${summary} ${path}`.toLowerCase().includes(text));
  const groups = [...Map.groupBy(found, groupOf)].sort(([, a], [, b]) => b.length - a.length);
  return (
    <Page title="API" actions={<SearchBox label="Search operations" />}>
      <p className="muted">
        Paths follow <code>{basePath}</code>, and requests carry <code>Authorization: Bearer TOKEN</code>. All this comes from the
        server’s <a href={`${basePath}/openapi.json`}>OpenAPI document</a>.
      </p>
      {found.length === 0 && <Empty title="No operation matches">Try a part of its path or its summary.</Empty>}
      {groups.map(([group, operations]) => (
        <Section key={group} title={group}>
          <Table
            className="halves"
            rows={operations}
            keyOf={({ operationId }) => operationId}
            columns={{ Operation: ({ operationId, summary }) => <Link href={`/api/${operationId}`}>{summary}</Link>, Route: route }}
          />
        </Section>
      ))}
    </Page>
  );
}

function OperationPage({ api, operation }: { api: Description; operation: Operation }) {
  const { needs, on } = operation["x-permission"];
  const successes = Object.entries(operation.responses).filter(([status]) => status.startsWith("2"));
  return (
    <Page title={operation.summary} trail={[["API", "/api"]]}>
      {operation.description && <p>{operation.description}</p>}
      <Facts
        of={{
          Route: route(operation),
          Permission: needs ? <code>{needs}</code> : on === "public" ? "None, and no token" : "Any signed-in user",
          "In the SDKs": <code>{operation.operationId}</code>,
          Command: <code>acpctl {operation["x-cli"].commands[0]}</code>,
        }}
      />
      {operation.parameters.length > 0 && (
        <Section title="Parameters"><Fields api={api} of={operation.parameters.map((parameter) => ({ ...parameter, place: parameter.in }))} /></Section>
      )}
      {operation.requestBody && <Section title="Request"><Body api={api} content={operation.requestBody.content} /></Section>}
      {successes.map(([status, { description, content }]) => (
        <Section key={status} title={`Response ${status}`}><p>{description}</p><Body api={api} content={content} /></Section>
      ))}
    </Page>
  );
}

function Body({ api, content = {} }: { api: Description; content?: Record<string, { schema: Schema }> }) {
  return Object.entries(content).map(([type, { schema }]) => {
    const fields = fieldsOf(api, schema);
    return fields.length > 0 ? <Fields key={type} api={api} of={fields} /> : <p key={type}><code>{type}</code></p>;
  });
}

interface Field {
  name: string;
  place?: string;
  required?: boolean;
  description?: string;
  schema: Schema;
}

/** The fields of an object, each followed by those inside it. */
function fieldsOf(api: Description, schema: Schema, prefix = ""): Field[] {
  const { items, properties = {}, required } = api.resolve(schema);
  if (items) return fieldsOf(api, items, prefix.replace(/\.?$/, "[]."));
  return Object.entries(properties).flatMap(([name, property]) => [
    { name: prefix + name, required: required?.includes(name), schema: property },
    ...fieldsOf(api, property, `${prefix}${name}.`),
  ]);
}

function typeOf(api: Description, schema: Schema): string {
  const { type, items, enum: values, properties } = api.resolve(schema);
  if (items) return `list of ${typeOf(api, items)}`;
  return values?.join(" | ") ?? ((properties || !type) && schema.$ref ? nameOf(schema.$ref) : (type ?? "any"));
}

function Fields({ api, of }: { api: Description; of: Field[] }) {
  return (
    <Table
      className="thirds"
      rows={of}
      keyOf={({ name }) => name}
      columns={{
        Name: ({ name }) => <code>{name}</code>,
        Type: ({ schema, place, required }) => [typeOf(api, schema), place && `in the ${place}`, required && "required"].filter(Boolean).join(", "),
        Meaning: ({ description, schema }) => description ?? api.resolve(schema).description,
      }}
    />
  );
}
