package kube

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/ambient-fleet/ambient/controlplane"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// launch has a gateway with both kinds of key, and a sidecar for each provider.
func launch(providers ...string) controlplane.Launch {
	gateway := runnerspec.Sidecar{Role: runnerspec.RoleModel, ModelKey: "planted-key", ModelBaseURL: "https://planted@models.test", Vertex: true}
	sidecars := controlplane.Sidecars{{Sidecar: gateway, VertexKey: "planted-account"}}
	for _, provider := range providers {
		sidecars = append(sidecars, controlplane.Sidecar{Sidecar: runnerspec.Sidecar{Role: provider, CredentialID: "id-of-" + provider}})
	}
	return controlplane.Launch{RunnerID: "runner", Sidecars: sidecars}
}

func TestContainersShareNothingAndOnlyTheGatewayHasTheSecret(t *testing.T) {
	pod := config(t, "").session("id", "shop").pod(launch(wire.Integrations...), resources{})

	whole, err := json.Marshal(pod)
	require.NoError(t, err)
	assert.NotContains(t, string(whole), "planted")
	assert.Nil(t, pod.Spec.ShareProcessNamespace)
	require.Len(t, pod.Spec.InitContainers, 1+len(wire.Integrations))
	owners := map[string]string{}
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		own := func(thing string) {
			assert.Empty(t, owners[thing], "%s also has %s", c.Name, thing)
			owners[thing] = c.Name
		}
		for _, mount := range c.VolumeMounts {
			own("volume " + mount.Name)
			switch volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]; {
			case volume.Projected != nil:
				own("audience " + volume.Projected.Sources[0].ServiceAccountToken.Audience)
			case volume.Secret != nil:
				own("the account")
				assert.True(t, mount.ReadOnly)
			}
		}
		for _, variable := range c.Env {
			if variable.ValueFrom != nil {
				own(variable.Name)
			}
		}
	}
	assert.Subset(t, owners, map[string]string{"the account": "model-gateway", modelKeyName: "model-gateway", "volume session": containerName})
}

func TestAFailingSidecarIsNamed(t *testing.T) {
	ended := func(reason string, code int32) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason, ExitCode: code, Message: "no such file"}}
	}
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	backingOff := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	lost := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Message: `{"reason": "` + runnerspec.ReasonSidecarLost + `", "message": "Lost."}`}}
	for want, status := range map[string]corev1.ContainerStatus{
		"ended with exit code 1 (Error)":       {State: ended("Error", 1)},
		"ended with exit code 0 (Completed)":   {State: backingOff, LastTerminationState: ended("Completed", 0)},
		"ended with exit code 137 (OOMKilled)": {State: running, LastTerminationState: ended("OOMKilled", 137)},
		"cannot start: no such file":           {State: backingOff, LastTerminationState: ended("StartError", 128)},
	} {
		status.Name = "jira-mcp"
		pod := &corev1.Pod{Status: corev1.PodStatus{InitContainerStatuses: []corev1.ContainerStatus{{Name: "model-gateway", State: running}}}}
		require.Nil(t, whyWaiting(pod))

		pod.Status.InitContainerStatuses = append(pod.Status.InitContainerStatuses, status)
		require.NotNil(t, whyWaiting(pod), want)
		assert.Equal(t, "SidecarCrashing", whyWaiting(pod).Reason)
		assert.Contains(t, whyWaiting(pod).Message, "jira-mcp "+want)

		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: containerName, State: lost}}
		assert.Contains(t, whyExited(pod, false).Message, "jira-mcp "+want, "also if the runner got to start")
	}
}
