import type { RoleBindingCreate } from "@ambient-fleet/sdk";
import { api } from "../api";
import { Action } from "../ui/Action";
import { Empty } from "../ui/Empty";
import { FormButton, type Field } from "../ui/Form";
import { Listing } from "../ui/Listing";
import { Section } from "../ui/Page";
import { Time } from "../ui/Time";

const fields: Field<RoleBindingCreate>[] = [
  { name: "user_id", label: "Username", required: true },
  {
    name: "role_id", label: "Role", required: true, options: ["project:viewer", "project:editor", "project:owner"],
    help: "Viewers watch. Editors also change and run agents. Owners also set members, budgets and policies.",
  },
];

export function Members({ project }: { project: string }) {
  const add = (body: RoleBindingCreate) => api.createRoleBinding({ body: { ...body, scope: "project", project_id: project } });
  return (
    <Section title="Members" actions={<FormButton title={`Add a member to ${project}`} submit="Add" fields={fields} save={add}>Add a member</FormButton>}>
      <Listing
        of="listProjectRoleBindings"
        input={{ path: { project_id: project }, query: { search: "scope = 'project'", orderBy: "created_at" } }}
        empty={<Empty title="No members to show">Only the project’s owners see its members, and can add more.</Empty>}
        columns={{
          Member: (binding) => <strong>{binding.user_id}</strong>,
          Role: (binding) => binding.role_name,
          Added: (binding) => <Time at={binding.created_at} />,
          Actions: (binding) => (
            <Action confirm={`Take ${binding.role_name} from ${binding.user_id ?? "this member"}?`} run={() => api.deleteRoleBinding({ path: { binding_id: binding.id } })}>Remove</Action>
          ),
        }}
      />
    </Section>
  );
}
