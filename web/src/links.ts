const segment = encodeURIComponent;

/** The address of each object's page. */
export const to = {
  project: (name: string) => `/projects/${segment(name)}`,
  agent: (project: string, id: string) => `${to.project(project)}/agents/${segment(id)}`,
  schedule: (project: string, id: string) => `${to.project(project)}/schedules/${segment(id)}`,
  session: (id: string) => `/sessions/${segment(id)}`,
  application: (id: string) => `/applications/${segment(id)}`,
  credential: (id: string) => `/credentials/${segment(id)}`,
};
