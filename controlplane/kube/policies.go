package kube

import (
	"context"
	"errors"
	"log/slog"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// keepPolicies restores the network policies of running pods that someone deletes or changes, until ctx ends.
func (b *Backend) keepPolicies(ctx context.Context) {
	sessions := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	context.AfterFunc(ctx, sessions.ShutDown)
	if err := b.watchPolicies(ctx, sessions.Add); err != nil {
		slog.ErrorContext(ctx, "network policies will not be restored", "error", err)
		return
	}
	for {
		id, closed := sessions.Get()
		if closed {
			return
		}
		if err := b.restorePolicies(ctx, id); err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "could not restore a session's network policy", "session", id, "error", err)
			sessions.AddRateLimited(id)
		} else {
			sessions.Forget(id)
		}
		sessions.Done(id)
	}
}

// watchPolicies names each session whose policies may be wrong: every one with a pod, and again whenever one of them changes.
func (b *Backend) watchPolicies(ctx context.Context, suspect func(sessionID string)) error {
	changed := func(item any) {
		policy, ok := lastState(item).(metav1.Object)
		if !ok {
			return
		}
		if id := policy.GetLabels()[labelSession]; id != "" {
			suspect(id)
			return
		}
		for _, item := range b.pods.GetStore().List() { // it is the project's
			if pod := item.(*corev1.Pod); pod.Namespace == policy.GetNamespace() {
				suspect(pod.Labels[labelSession])
			}
		}
	}
	policies := b.inform(b.typed.NetworkingV1().RESTClient(), "networkpolicies", new(networkingv1.NetworkPolicy), labelSession)
	_, policiesErr := policies.AddEventHandler(cache.ResourceEventHandlerFuncs{DeleteFunc: changed, UpdateFunc: func(old, _ any) { changed(old) }})
	go policies.RunWithContext(ctx)
	// What happened before the watch began is put right by the pods' turn, so that comes second.
	if !cache.WaitForCacheSync(ctx.Done(), policies.HasSynced) {
		return nil
	}
	_, podsErr := b.pods.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: changed})
	return errors.Join(policiesErr, podsErr)
}

// restorePolicies leaves alone a pod that is going, whose policy may be deleted next.
func (b *Backend) restorePolicies(ctx context.Context, sessionID string) error {
	pod := cached[corev1.Pod](b.pods, labelSession, sessionID)
	if pod == nil || pod.DeletionTimestamp != nil || hasExited(pod) {
		return nil
	}
	s := b.config.session(sessionID, pod.Labels[labelProject])
	return b.apply(ctx, s.networkPolicy(), s.denyAll(s.project))
}
