import type { Project, ProjectCreate } from "@ambient-fleet/sdk";
import { useLocation } from "wouter";
import { api } from "../api";
import { to } from "../links";
import { FormButton, type Field } from "../ui/Form";
import { approvalPolicy, budget, description, labels } from "./fields";

const name: Field<ProjectCreate> = { name: "name", label: "Name", required: true, placeholder: "shop", help: "Lower-case letters, digits and hyphens. It cannot change." };

const fields: Field<ProjectCreate>[] = [
  description,
  { name: "prompt", label: "Prompt", kind: "long", help: "Context that every agent of the project starts with." },
  approvalPolicy,
  ...budget,
  { name: "max_concurrent_sessions", label: "Sessions at once", kind: "count", rare: true, placeholder: "Any number" },
  labels,
];

export function NewProject({ primary }: { primary?: boolean }) {
  const [, navigate] = useLocation();
  async function save(body: ProjectCreate) {
    navigate(to.project((await api.createProject({ body })).name));
  }
  return <FormButton className={primary ? "primary" : ""} title="New project" submit="Create" fields={[name, ...fields]} save={save}>{primary ? "Create a project" : "New project"}</FormButton>;
}

export function EditProject({ project }: { project: Project }) {
  const path = { project_id: project.id };
  return <FormButton title={`Edit ${project.name}`} submit="Save" fields={fields} editing={project} save={(body) => api.updateProject({ path, body })}>Edit</FormButton>;
}
