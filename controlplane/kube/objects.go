package kube

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const imageBuilderRole = "system:image-builder"

// session makes the objects of one session. They all have one name.
type session struct {
	Config

	id, project, name string
}

func (c Config) session(id, project string) session {
	return session{Config: c, id: id, project: project, name: nameOf(id)}
}

func (c Config) projectMeta(project, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.namespaceOf(project), Name: name, Labels: map[string]string{labelInstallation: c.Namespace, labelProject: project}}
}

func (s session) meta() metav1.ObjectMeta {
	meta := s.projectMeta(s.project, s.name)
	meta.Labels[labelSession] = s.id
	return meta
}

func coreType(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

func (s session) claim(size resource.Quantity) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{TypeMeta: coreType("PersistentVolumeClaim"), ObjectMeta: s.meta(), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, StorageClassName: s.StorageClassName,
		Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
	}}
}

// surroundings are what the pod needs besides its claim and its secret.
func (s session) surroundings() []object {
	account := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: s.namespaceOf(s.project), Name: s.name}
	objects := []object{
		s.networkPolicy(),
		&corev1.ServiceAccount{TypeMeta: coreType("ServiceAccount"), ObjectMeta: s.meta()},
		&rbacv1.Role{TypeMeta: rbacType("Role"), ObjectMeta: s.meta(), Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"pods"}, ResourceNames: []string{s.name}, Verbs: []string{"get"}},
		}},
		roleBinding(s.meta(), "Role", s.name, account),
		&corev1.Service{TypeMeta: coreType("Service"), ObjectMeta: s.meta(), Spec: corev1.ServiceSpec{
			// Without an address of its own, a stopped session takes none from the cluster.
			ClusterIP: corev1.ClusterIPNone, Selector: map[string]string{labelSession: s.id}, Ports: []corev1.ServicePort{{Name: "runner", Port: runnerPort}},
		}},
	}
	if s.OpenShift {
		meta := s.meta()
		meta.Name += "-builder"
		objects = append(objects, roleBinding(meta, "ClusterRole", imageBuilderRole, account))
	}
	return objects
}

// managerBinding is how the control plane gets its rights in a project's namespace. It has them in no other.
func (c Config) managerBinding(project string) object {
	return roleBinding(c.projectMeta(project, managerRole), "ClusterRole", managerRole,
		rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: c.Namespace, Name: controlPlaneName})
}

func (c Config) projectObjects(project string) []object {
	objects := []object{c.denyAll(project)}
	if c.OpenShift {
		agent := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: c.namespaceOf(project), Name: "ambient-agent"}
		objects = append(objects,
			&corev1.ServiceAccount{TypeMeta: coreType("ServiceAccount"), ObjectMeta: c.projectMeta(project, agent.Name)},
			roleBinding(c.projectMeta(project, agent.Name), "ClusterRole", buildAgentRole, agent),
			roleBinding(c.projectMeta(project, agent.Name+"-builder"), "ClusterRole", imageBuilderRole, agent),
		)
	}
	return objects
}

func rbacType(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
}

func roleBinding(meta metav1.ObjectMeta, roleKind, role string, subject rbacv1.Subject) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		TypeMeta: rbacType("RoleBinding"), ObjectMeta: meta,
		RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: roleKind, Name: role}, Subjects: []rbacv1.Subject{subject},
	}
}
