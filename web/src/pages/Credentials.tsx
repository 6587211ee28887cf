import type { Credential as CredentialData, CredentialCreate, Provider, RoleBinding, RoleBindingCreate } from "@ambient-fleet/sdk";
import { Link, useLocation } from "wouter";
import { api, useLive } from "../api";
import { to } from "../links";
import { Action, Delete } from "../ui/Action";
import { Empty } from "../ui/Empty";
import { Facts } from "../ui/Facts";
import { useProjectNames } from "../ui/Filters";
import { FormButton, type Field } from "../ui/Form";
import { Listing } from "../ui/Listing";
import { LoadedPage } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { Time } from "../ui/Time";
import { description } from "./fields";
import { useAgentNames } from "./Schedules";

// As keys, so that the type checker asks for a provider that the schema gains.
const providers = Object.keys({ anthropic: 0, vertex: 0, github: 0, gitlab: 0, jira: 0, google: 0, kubeconfig: 0, ssh: 0, webhook: 0, ambient: 0 } satisfies Record<Provider, 0>);

const name: Field<CredentialCreate> = { name: "name", label: "Name", required: true, placeholder: "shop-github" };
const secret: Field<CredentialCreate> = {
  name: "token", label: "Secret", kind: "secret", required: true, help: "A token, a key, a service account’s JSON or a kubeconfig. It is never shown again.",
};
const details: Field<CredentialCreate>[] = [
  description,
  { name: "url", label: "Address", rare: true, help: "The service’s, if it is not the provider’s public one." },
  { name: "email", label: "Email", rare: true, help: "Jira needs the account’s." },
];

export function Credentials() {
  const [, navigate] = useLocation();
  const save = async (body: CredentialCreate) => navigate(to.credential((await api.createCredential({ body })).id));
  const fields: Field<CredentialCreate>[] = [name, { name: "provider", label: "Provider", required: true, options: providers }, secret, ...details];
  return (
    <Page title="Credentials" actions={<FormButton title="New credential" submit="Create" fields={fields} save={save}>New credential</FormButton>}>
      <Listing
        of="listCredentials"
        input={{ query: { orderBy: "name" } }}
        empty={<Empty title="No credentials yet">Agents use credentials without being able to read them. Add a model key or a GitHub token, then give it to a project.</Empty>}
        columns={{
          Credential: (credential) => <><Link href={to.credential(credential.id)}>{credential.name}</Link><small>{credential.description}</small></>,
          Provider: (credential) => credential.provider,
          Address: (credential) => credential.url,
          Changed: (credential) => <Time at={credential.updated_at} />,
        }}
      />
    </Page>
  );
}

export function Credential({ id }: { id: string }) {
  const path = { credential_id: id };
  const save = (body: CredentialCreate) => api.updateCredential({ path, body });
  return (
    <LoadedPage title="Credential" query={useLive("getCredential", { path })}>
      {(credential) => (
        <Page
          title={credential.name}
          trail={[["Credentials", "/credentials"]]}
          actions={
            <>
              <FormButton title={`Edit ${credential.name}`} submit="Save" fields={[name, ...details]} editing={credential} save={save}>Edit</FormButton>
              <FormButton title={`Replace the secret of ${credential.name}`} submit="Replace" fields={[secret]} save={save}>Replace the secret</FormButton>
            </>
          }
        >
          <Facts
            of={{
              Provider: credential.provider,
              Description: credential.description,
              Address: credential.url,
              Email: credential.email,
              Secret: "Shown to nobody",
              Changed: <Time at={credential.updated_at} />,
            }}
          />
          <Holders credential={credential} />
          <Delete what={`the credential ${credential.name}`} run={() => api.deleteCredential({ path })} then="/credentials">Delete this credential</Delete>
        </Page>
      )}
    </LoadedPage>
  );
}

function Holders({ credential }: { credential: CredentialData }) {
  const fields: Field<RoleBindingCreate>[] = [
    { name: "project_id", label: "Project", required: true, options: useProjectNames() },
    { name: "agent_id", label: "Agent", placeholder: "Every agent of the project" },
  ];
  const give = (body: RoleBindingCreate) => api.createRoleBinding({ body: { ...body, scope: "credential", role_id: "credential:viewer", credential_id: credential.id } });
  return (
    <Section title="Who has it" actions={<FormButton title={`Let agents use ${credential.name}`} submit="Give" fields={fields} save={give}>Give to a project</FormButton>}>
      <Listing
        of="listCredentialRoleBindings"
        input={{ path: { credential_id: credential.id }, query: { orderBy: "created_at" } }}
        empty={<Empty title="Nobody to show">Only its owners see who has it.</Empty>}
        columns={{
          Holder: (binding) => <strong>{binding.project_id ? <Place project={binding.project_id} binding={binding} /> : (binding.user_id ?? "Every project")}</strong>,
          Access: (binding) => (binding.project_id ? "Uses it, and cannot read it" : binding.role_name),
          Since: (binding) => <Time at={binding.created_at} />,
          Actions: (binding) => binding.project_id && (
            <Action confirm={`Take ${credential.name} away? Running sessions lose it at once.`} run={() => api.deleteRoleBinding({ path: { binding_id: binding.id } })}>Take away</Action>
          ),
        }}
      />
    </Section>
  );
}

function Place({ project, binding }: { project: string; binding: RoleBinding }) {
  const agents = useAgentNames(project);
  if (binding.session_id) return <Link href={to.session(binding.session_id)}>A session of {project}</Link>;
  if (binding.agent_id) return <Link href={to.agent(project, binding.agent_id)}>{project}/{agents.get(binding.agent_id)}</Link>;
  return <Link href={to.project(project)}>Every agent of {project}</Link>;
}
