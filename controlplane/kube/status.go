package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ambient-fleet/ambient/controlplane"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
)

func hasExited(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func runnerState(pod *corev1.Pod) corev1.ContainerState {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == containerName {
			return status.State
		}
	}
	return corev1.ContainerState{}
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return pod.Status.Conditions[i]
	}
	return corev1.PodCondition{}
}

func sentence(text string) string { return strings.TrimRight(strings.TrimSpace(text), ".") }

// whyWaiting returns what keeps a pod from starting, or nil if it is only taking its time.
func whyWaiting(pod *corev1.Pod) *controlplane.LaunchError {
	stuck := firstStuck(pod)
	waiting := cmp.Or(stuck.State.Waiting, &corev1.ContainerStateWaiting{})
	_, trouble := failingSidecar(pod)
	switch scheduled := condition(pod, corev1.PodScheduled); {
	case scheduled.Status == corev1.ConditionFalse:
		return &controlplane.LaunchError{Reason: "Unschedulable", Message: fmt.Sprintf(
			"No node can take its pod: %s. Ask for less in resource_overrides, or have room made in the cluster.", sentence(scheduled.Message))}
	case strings.Contains(waiting.Reason, "Image"):
		// The kubelet's own words alternate while it backs off, and are among the session's events.
		return &controlplane.LaunchError{Reason: "ImagePullFailed", Message: fmt.Sprintf(
			"The image %s cannot be pulled: see acpctl session pod-events, and have the control plane's image setting corrected.", stuck.Image)}
	case trouble != "":
		return &controlplane.LaunchError{Reason: "SidecarCrashing", Message: trouble}
	case strings.HasSuffix(waiting.Reason, "Error"):
		return &controlplane.LaunchError{Reason: waiting.Reason, Message: fmt.Sprintf("Its container cannot be created: %s.", sentence(waiting.Message))}
	}
	return nil
}

// firstStuck returns the container that keeps the others waiting.
func firstStuck(pod *corev1.Pod) corev1.ContainerStatus {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.State.Waiting != nil {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// failingSidecar returns the container of the first that has ended before its time, and says how.
func failingSidecar(pod *corev1.Pod) (name, trouble string) {
	for _, status := range pod.Status.InitContainerStatuses {
		ended := status.LastTerminationState.Terminated
		if now := status.State.Terminated; ended == nil && now != nil && now.ExitCode != 0 {
			ended = now
		}
		switch {
		case ended == nil:
		case ended.Reason == "StartError":
			return status.Name, fmt.Sprintf("Its sidecar %s cannot start: %s. Have the image %s corrected.", status.Name, sentence(ended.Message), status.Image)
		default:
			return status.Name, fmt.Sprintf("Its sidecar %s ended with exit code %d (%s): see acpctl session logs.", status.Name, ended.ExitCode, ended.Reason)
		}
	}
	return "", ""
}

func whyExited(pod *corev1.Pod, deleted bool) *runnerspec.Failure {
	crash := func(reason, format string, args ...any) *runnerspec.Failure {
		return &runnerspec.Failure{Reason: reason, Crashed: true, Message: fmt.Sprintf(format, args...)}
	}
	ended := cmp.Or(runnerState(pod).Terminated, &corev1.ContainerStateTerminated{})
	own := runnerspec.ParseFailure([]byte(ended.Message))
	switch disruption := condition(pod, corev1.DisruptionTarget); {
	case ended.Reason == "OOMKilled":
		return crash("OOMKilled", "Its pod ran out of memory at %s. resource_overrides can raise that limit.", pod.Spec.Containers[0].Resources.Limits.Memory())
	case pod.Status.Reason == "Evicted" || disruption.Status == corev1.ConditionTrue:
		return crash("Evicted", "Its pod was evicted: %s.", sentence(cmp.Or(pod.Status.Message, disruption.Message)))
	case own != nil:
		if _, trouble := failingSidecar(pod); trouble != "" && own.Reason == runnerspec.ReasonSidecarLost {
			own.Message = trouble
		}
		return own
	case deleted || pod.DeletionTimestamp != nil:
		return crash("PodDeleted", "Its pod was deleted.")
	case ended.Reason == "StartError" || ended.Reason == "":
		return crash(cmp.Or(ended.Reason, pod.Status.Reason, "PodFailed"), "Its pod could not run: %s.", sentence(cmp.Or(ended.Message, pod.Status.Message)))
	}
	return crash("RunnerExited", "Its runner ended with exit code %d.", ended.ExitCode)
}

// Events returns what Kubernetes has noted of a runner's pod.
func (b *Backend) Events(ctx context.Context, pod controlplane.Pod) ([]client.PodEvent, error) {
	list, err := b.typed.CoreV1().Events(pod.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "involvedObject.uid=" + pod.UID, Limit: 100})
	if err != nil {
		return nil, err
	}
	events := make([]client.PodEvent, len(list.Items))
	for i, event := range list.Items {
		events[i] = client.PodEvent{Key: string(event.UID), CreatedAt: event.CreationTimestamp.Time, Type: event.Type, Reason: event.Reason, Message: event.Message}
	}
	return events, nil
}
