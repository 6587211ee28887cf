package kube

import (
	"context"
	"net"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ambient-fleet/ambient/controlplane"
	"github.com/ambient-fleet/ambient/controlplane/probe"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
)

// rememberDeleted is how long a deleted pod is kept in mind. A replica that does not lead never asks for it.
const rememberDeleted = 5 * time.Minute

// tracked is what is known of a session's pod besides what Kubernetes says of it.
type tracked struct {
	expected string // the namespace of a pod that was asked for, and that the cache may lack

	uid         types.UID
	stopProbing context.CancelFunc
	ready       bool
	unfiltered  bool
	log         string      // as it was just before the pod was deleted
	deleted     *corev1.Pod // as it was last seen
}

func (b *Backend) update(sessionID string, change func(*tracked)) tracked {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.runners[sessionID] == nil {
		b.runners[sessionID] = new(tracked)
	}
	t := b.runners[sessionID]
	if change(t); t.uid == "" && t.expected == "" {
		delete(b.runners, sessionID)
	}
	return *t
}

func addressOf(pod *corev1.Pod) string {
	return "http://" + net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(runnerPort))
}

// podChanged asks the runner itself when it is ready, which the kubelet would tell a second or two later.
func (b *Backend) podChanged(item any) {
	pod := item.(*corev1.Pod)
	if !b.isOurs(pod) {
		return
	}
	id := pod.Labels[labelSession]
	defer b.changed(id)
	b.update(id, func(t *tracked) {
		if t.uid != pod.UID {
			t.endProbe()
			*t = tracked{uid: pod.UID}
		}
		if hasExited(pod) {
			t.endProbe()
		} else if t.stopProbing == nil && pod.Status.PodIP != "" {
			var probing context.Context
			probing, t.stopProbing = context.WithCancel(b.running)
			go b.awaitReady(probing, pod)
		}
	})
}

func (t *tracked) endProbe() {
	if t.stopProbing != nil {
		t.stopProbing()
	}
}

func (b *Backend) awaitReady(ctx context.Context, pod *corev1.Pod) {
	id := pod.Labels[labelSession]
	if header := probe.AwaitReady(ctx, addressOf(pod)); header != nil {
		b.update(id, func(t *tracked) {
			if t.uid == pod.UID {
				t.ready, t.unfiltered = true, header.Get(runnerspec.UnfilteredHeader) != ""
			}
		})
		b.changed(id)
	}
}

func (b *Backend) podDeleted(item any) {
	pod, ok := lastState(item).(*corev1.Pod)
	if !ok || !b.isOurs(pod) {
		return
	}
	id := pod.Labels[labelSession]
	b.update(id, func(t *tracked) {
		if t.uid == pod.UID {
			t.endProbe()
			t.deleted = pod
		}
	})
	time.AfterFunc(rememberDeleted, func() { b.forget(id, pod.UID) })
	b.changed(id)
}

func (b *Backend) forget(sessionID string, uid types.UID) {
	b.update(sessionID, func(t *tracked) {
		if t.uid == uid {
			*t = tracked{}
		}
	})
}

// find returns the session's pod, even one that was just created or just deleted, or nil.
func (b *Backend) find(ctx context.Context, sessionID string) (*corev1.Pod, tracked, error) {
	pod := cached[corev1.Pod](b.pods, labelSession, sessionID)
	t := b.update(sessionID, func(*tracked) {})
	switch {
	case pod != nil && pod.UID != t.uid:
		return pod, tracked{}, nil
	case pod != nil:
		return pod, t, nil
	case t.expected == "":
		return t.deleted, t, nil
	}
	pod, err := b.typed.CoreV1().Pods(t.expected).Get(ctx, nameOf(sessionID), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		b.forget(sessionID, "")
		return nil, tracked{}, nil
	}
	return pod, t, err
}

// Inspect says how far the session's pod has come.
func (b *Backend) Inspect(ctx context.Context, sessionID string) (controlplane.Runner, error) {
	pod, t, err := b.find(ctx, sessionID)
	if err != nil || pod == nil {
		return controlplane.Runner{SessionID: sessionID}, err
	}
	runner := controlplane.Runner{
		ID: pod.Annotations[annotationRunner], SessionID: sessionID, Launched: pod.CreationTimestamp.Time,
		Pod: controlplane.Pod{Namespace: pod.Namespace, UID: string(pod.UID)},
	}
	switch {
	case t.deleted != nil || hasExited(pod):
		if runner.State, runner.Failure, runner.Log = controlplane.Exited, whyExited(pod, t.deleted != nil), t.log; t.deleted == nil {
			runner.Log = b.readLog(ctx, pod)
		}
	case t.ready:
		runner.State, runner.Pod.Address, runner.Pod.Unfiltered = controlplane.Ready, addressOf(pod), t.unfiltered
	default:
		runner.State, runner.Waiting = controlplane.Starting, whyWaiting(pod)
	}
	return runner, nil
}

// Remove deletes the pod, which gives its runner time to store its record. The model's key goes first, while there is a pod to find it by.
func (b *Backend) Remove(ctx context.Context, sessionID string) error {
	pod, t, err := b.find(ctx, sessionID)
	if err != nil || pod == nil {
		return err
	}
	s := b.config.session(sessionID, pod.Labels[labelProject])
	if err := b.delete(ctx, s.secret(controlplane.Sidecar{})); err != nil {
		return err
	}
	switch {
	case t.deleted != nil:
		// A network plugin works through every policy for each new pod, so those of stopped sessions would slow all starts.
		if err := b.delete(ctx, s.networkPolicy()); err != nil {
			return err
		}
		b.forget(sessionID, pod.UID)
		b.changed(sessionID)
		return nil
	case pod.DeletionTimestamp != nil:
		return nil
	}
	log := b.readLog(ctx, pod)
	b.update(sessionID, func(t *tracked) { t.log = log })
	err = b.typed.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID)))
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// readLog returns the end of the runner's log, and then that of a sidecar that has failed.
func (b *Backend) readLog(ctx context.Context, pod *corev1.Pod) string {
	log := b.tail(ctx, pod, containerName, 200)
	if sidecar, _ := failingSidecar(pod); sidecar != "" {
		log += b.tail(ctx, pod, sidecar, 50)
	}
	return log
}

// tail returns what it can get. A container that never ran has no log, and its node may be gone.
func (b *Backend) tail(ctx context.Context, pod *corev1.Pod, container string, lines int64) string {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	options := corev1.PodLogOptions{Container: container, TailLines: &lines, LimitBytes: new(lines << 10)}
	log, err := b.typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &options).DoRaw(ctx)
	if err != nil {
		return ""
	}
	return string(log)
}
