package kube

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ambient-fleet/ambient/controlplane"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

const (
	vertexKeyPath = "/app/vertex/ambient-code-key.json"
	modelKeyName  = "ANTHROPIC_API_KEY"
)

// sidecarAddress is on the pod's own loopback, which no other pod reaches.
func sidecarAddress(role string) string {
	const gatewayPort = 8090
	return fmt.Sprint("127.0.0.1:", gatewayPort+1+slices.Index(wire.Integrations, role))
}

// audience differs for the runner and each sidecar, which share a ServiceAccount.
func audience(role string) string {
	if role == "" {
		return controlPlaneName
	}
	return controlPlaneName + "/" + role
}

// secret holds what the gateway starts with. The session's Role does not reach it.
func (s session) secret(gateway controlplane.Sidecar) *corev1.Secret {
	return &corev1.Secret{TypeMeta: coreType("Secret"), ObjectMeta: s.meta(), Data: map[string][]byte{
		modelKeyName: []byte(gateway.ModelKey), path.Base(vertexKeyPath): []byte(gateway.VertexKey), "ANTHROPIC_BASE_URL": []byte(gateway.ModelBaseURL),
	}}
}

// addSidecar makes it a native one, which starts before the runner, is restarted if it fails, and ends last.
// It shares no volume with the runner.
func (s session) addSidecar(pod *corev1.PodSpec, sidecar controlplane.Sidecar) {
	spec := sidecar.Sidecar
	spec.Link, spec.ModelKey, spec.ModelBaseURL = s.link(sidecarAddress(spec.Role)), "", ""
	name := spec.Role + "-mcp"
	if spec.Role == runnerspec.RoleModel {
		name = "model-gateway"
	}
	c := s.container(pod, name, cmp.Or(sidecar.Image, s.Image), spec.Role)
	if spec.Vertex {
		spec.VertexKeyFile = vertexKeyPath
		key := corev1.KeyToPath{Key: path.Base(vertexKeyPath), Path: path.Base(vertexKeyPath)}
		mount(pod, &c, "vertex", path.Dir(vertexKeyPath), corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: s.name, Items: []corev1.KeyToPath{key}}})
	}
	c.Args, c.RestartPolicy, c.Env = []string{runnerspec.SidecarCommand}, new(corev1.ContainerRestartPolicyAlways), append(variables(spec.Environ()), s.Env...)
	if spec.Role == runnerspec.RoleModel {
		for _, key := range []string{modelKeyName, "ANTHROPIC_BASE_URL"} {
			c.Env = append(c.Env, corev1.EnvVar{Name: key, ValueFrom: &corev1.EnvVarSource{
				SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: s.name}, Key: key},
			}})
		}
	}
	c.Resources = corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("32Mi")},
		Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("512Mi")},
	}
	pod.InitContainers = append(pod.InitContainers, c)
}
