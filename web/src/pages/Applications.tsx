import type { ApplicationCreate, ResourceStatus } from "@ambient-fleet/sdk";
import { Link, useLocation } from "wouter";
import { api, useLive } from "../api";
import { to } from "../links";
import { Action, Delete } from "../ui/Action";
import { Badge } from "../ui/Badge";
import { Diff } from "../ui/Code";
import { Conditions } from "../ui/Conditions";
import { Empty } from "../ui/Empty";
import { Facts } from "../ui/Facts";
import { FormButton, type Field } from "../ui/Form";
import { Listing } from "../ui/Listing";
import { Loaded, LoadedPage } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { Table } from "../ui/Table";
import { Time } from "../ui/Time";

const fields: Field<ApplicationCreate>[] = [
  { name: "name", label: "Name", required: true },
  { name: "source_repo_url", label: "Repository", required: true, placeholder: "https://example.com/fleet.git" },
  { name: "source_path", label: "Path", required: true, placeholder: "overlays/prod", help: "The folder that holds its kustomization.yaml." },
  { name: "destination_project", label: "Project", required: true, help: "The project that it keeps in step." },
  { name: "auto_sync", label: "Sync when git changes", kind: "switch" },
  { name: "source_target_revision", label: "Branch, tag or commit", rare: true, placeholder: "main" },
  { name: "source_credential_id", label: "Credential for a private repository", rare: true },
  { name: "sync_options", label: "Sync options", kind: "code", rare: true, help: "CreateProject=true creates the project." },
  { name: "self_heal", label: "Undo changes made by hand", kind: "switch", rare: true },
  { name: "auto_prune", label: "Delete what git no longer has", kind: "switch", rare: true },
];

const commit = (revision?: string) => revision && <code>{revision.slice(0, 10)}</code>;

export function Applications() {
  const [, navigate] = useLocation();
  const save = async (body: ApplicationCreate) => navigate(to.application((await api.createApplication({ body })).id));
  return (
    <Page title="Applications" actions={<FormButton title="New application" submit="Create" fields={fields} save={save}>New application</FormButton>}>
      <Listing
        of="listApplications"
        input={{ query: { orderBy: "name" } }}
        empty={<Empty title="No applications yet">An application keeps a project in step with a folder of manifests in git. Choose “New application”.</Empty>}
        columns={{
          Application: ({ id, name, source_repo_url }) => <><Link href={to.application(id)}>{name}</Link><small>{source_repo_url}</small></>,
          Sync: (application) => <Badge>{application.sync_status}</Badge>,
          Health: (application) => <Badge>{application.health_status}</Badge>,
          Project: (application) => application.destination_project,
          Commit: (application) => commit(application.sync_revision),
          "Last synced": (application) => <Time at={application.last_synced_at} />,
        }}
      />
    </Page>
  );
}

export function Application({ id }: { id: string }) {
  const path = { application_id: id };
  const status = useLive("getApplicationStatus", { path });
  return (
    <LoadedPage title="Application" query={useLive("getApplication", { path })}>
      {(application) => (
        <Page
          title={application.name}
          trail={[["Applications", "/applications"]]}
          status={<><Badge>{application.sync_status}</Badge><Badge>{application.health_status}</Badge></>}
          actions={
            <>
              <FormButton title={`Edit ${application.name}`} submit="Save" fields={fields} editing={application} save={(body) => api.updateApplication({ path, body })}>Edit</FormButton>
              <Action run={() => api.refreshApplication({ path })} done="Compared with git.">Refresh</Action>
              <Action className="primary" run={() => api.syncApplication({ path, body: {} })}>Sync</Action>
            </>
          }
        >
          {application.operation_phase === "Failed" && <p className="problem plain">{application.operation_message}</p>}
          <Facts
            of={{
              Repository: application.source_repo_url,
              Path: <><code>{application.source_path}</code> at <code>{application.source_target_revision}</code></>,
              Project: application.destination_ambient_url
                ? `${application.destination_project} on ${application.destination_ambient_url}`
                : <Link href={to.project(application.destination_project)}>{application.destination_project}</Link>,
              Syncs: `${application.auto_sync ? "When git changes" : "When asked"}, as ${application.last_editor}`,
              Commit: commit(application.sync_revision),
              Compared: <Time at={application.refreshed_at} />,
            }}
          />
          {!!application.conditions?.length && <Section title="Conditions"><Conditions of={application.conditions} /></Section>}
          <Section title="Resources"><Loaded query={status}>{({ resource_status }) => <Resources of={resource_status} />}</Loaded></Section>
          <Section title="Syncs">
            <Listing
              of="listApplicationSyncs"
              input={{ path, query: { orderBy: "created_at desc" } }}
              size={10}
              empty={<Empty title="It has not synced yet">Choose “Sync” to apply what git has.</Empty>}
              columns={{
                When: (sync) => <Time at={sync.created_at} />,
                Result: (sync) => <Badge>{sync.phase}</Badge>,
                Commit: (sync) => commit(sync.revision),
                Trigger: (sync) => `${sync.trigger}, as ${sync.actor}`,
                Message: (sync) => sync.message,
              }}
            />
          </Section>
          <Delete what={`the application ${application.name}`} run={() => api.deleteApplication({ path })} then="/applications">Delete this application</Delete>
        </Page>
      )}
    </LoadedPage>
  );
}

function Resources({ of }: { of: ResourceStatus[] }) {
  if (of.length === 0) return <Empty title="Nothing compared yet">Choose “Refresh” to compare the project with git.</Empty>;
  return (
    <Table
      className="resources"
      rows={of}
      keyOf={({ kind, name }) => `${kind}/${name}`}
      columns={{
        Resource: ({ kind, name }) => <><strong>{name}</strong><small>{kind}</small></>,
        Status: (resource) => <Badge>{resource.status}</Badge>,
        "What a sync would change": ({ message, diff }) => (message || diff?.length) && (
          <>
            {message}
            <dl className="arguments">{diff?.map(({ field, live, desired }) => <div key={field}><dt>{field}</dt><dd><Diff before={live} after={desired} /></dd></div>)}</dl>
          </>
        ) || null,
      }}
    />
  );
}
