package kube

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ambient-fleet/ambient/controlplane"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
)

const (
	containerName = "runner"
	runnerUID     = 1001
	// The workspace and the agent's state share one mount, so that a file can be renamed from one to the other.
	volumePath    = "/session"
	bootstrapPath = "/var/run/secrets/ambient/token"
	// stopGrace is how long a runner has to store its record.
	stopGrace = 15
)

func (s session) pod(launch controlplane.Launch, r resources) *corev1.Pod {
	security := &corev1.PodSecurityContext{
		RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch),
	}
	if !s.OpenShift { // which gives each namespace ids of its own
		security.RunAsUser, security.RunAsGroup, security.FSGroup = new(int64(runnerUID)), new(int64(runnerUID)), new(int64(runnerUID))
	}
	pod := &corev1.Pod{TypeMeta: coreType("Pod"), ObjectMeta: s.meta(), Spec: corev1.PodSpec{
		ServiceAccountName: s.name, RestartPolicy: corev1.RestartPolicyNever, TerminationGracePeriodSeconds: new(int64(stopGrace)),
		EnableServiceLinks: new(false), SecurityContext: security,
		ImagePullSecrets: s.ImagePullSecrets, NodeSelector: s.NodeSelector, Tolerations: s.Tolerations, RuntimeClassName: s.RuntimeClassName,
	}}
	credentials, _ := json.Marshal(launch.Sidecars.CredentialIDs()) // strings always encode
	pod.Annotations = map[string]string{annotationRunner: launch.RunnerID, annotationCredentials: string(credentials)}
	for _, sidecar := range launch.Sidecars {
		s.addSidecar(&pod.Spec, sidecar)
	}
	s.addRunner(&pod.Spec, launch.Sidecars, r)
	return pod
}

func (s session) addRunner(pod *corev1.PodSpec, sidecars controlplane.Sidecars, r resources) {
	c := s.container(pod, containerName, s.Image, "")
	mount(pod, &c, "session", volumePath, corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: s.name}})
	c.Env, c.Ports = s.environment(sidecars), []corev1.ContainerPort{{Name: "runner", ContainerPort: runnerPort}}
	c.Resources = corev1.ResourceRequirements{Requests: r.requests, Limits: r.limits}
	c.LivenessProbe = &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: runnerspec.HealthPath, Port: intstr.FromInt32(runnerPort)}},
		PeriodSeconds: 3, TimeoutSeconds: 3, FailureThreshold: 5, TerminationGracePeriodSeconds: new(int64(1)),
	}
	pod.Containers = append(pod.Containers, c)
}

// container returns one that runs runnerd, with a /tmp and a bootstrap secret of its own.
func (s session) container(pod *corev1.PodSpec, name, image, role string) corev1.Container {
	pull := corev1.PullAlways
	if strings.HasPrefix(image, "localhost/") { // it was loaded into the node, and no registry has it
		pull = corev1.PullIfNotPresent
	}
	c := corev1.Container{
		Name: name, Image: image, ImagePullPolicy: cmp.Or(s.ImagePullPolicy, pull), Command: []string{"/usr/local/bin/runnerd"},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
	// The audience makes the token worthless to Kubernetes, and the default one worthless to the control plane.
	bootstrap := corev1.ServiceAccountTokenProjection{Audience: audience(role), Path: path.Base(bootstrapPath), ExpirationSeconds: new(int64(600))}
	mount(pod, &c, name+"-bootstrap", path.Dir(bootstrapPath), corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{{ServiceAccountToken: &bootstrap}}}})
	mount(pod, &c, name+"-tmp", "/tmp", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	return c
}

// mount gives a container a volume that no other has.
func mount(pod *corev1.PodSpec, c *corev1.Container, name, at string, source corev1.VolumeSource) {
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: at, ReadOnly: source.Projected != nil || source.Secret != nil})
}

func (s session) link(listen string) runnerspec.Link {
	return runnerspec.Link{
		SessionID: s.id, APIURL: s.APIURL(), TokenURL: "http://" + s.serviceAddress(controlPlaneName, TokenPort) + runnerspec.TokenPath,
		BootstrapFile: bootstrapPath, Listen: listen,
	}
}

// environment holds nothing that a user wrote, and no secret. The runner reads the rest from its session.
func (s session) environment(sidecars controlplane.Sidecars) []corev1.EnvVar {
	spec := runnerspec.Config{
		Link: s.link(fmt.Sprint(":", runnerPort)), Workspace: volumePath + "/workspace", StateDir: volumePath + "/state",
		ClaudePath: "/usr/local/bin/claude", TerminationFile: corev1.TerminationMessagePathDefault,
	}
	sidecars.Describe(&spec, func(role string) string { return "http://" + sidecarAddress(role) })
	if s.NetworkPolicyWait.Duration > 0 {
		spec.Canary, spec.CanaryWait, spec.CanaryRequired = s.serviceAddress(canaryName, CanaryPort), s.NetworkPolicyWait.Duration, s.RequireNetworkPolicy
	}
	return append(variables(append(spec.Environ(), "PROJECT_NAME="+s.project)), s.Env...)
}

func variables(environ []string) (list []corev1.EnvVar) {
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		list = append(list, corev1.EnvVar{Name: name, Value: value})
	}
	return list
}
