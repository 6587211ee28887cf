// Package kube runs each runner as a pod, with a namespace for its project and a volume claim for its session.
package kube

import (
	"context"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/ambient-fleet/ambient/gen/client"
)

// Backend is a [controlplane.Cluster] on Kubernetes. It must run in a pod there, since it calls runners by their addresses.
type Backend struct {
	config  Config
	typed   kubernetes.Interface
	dynamic dynamic.Interface

	// Each holds only what has this installation's label.
	pods, claims, namespaces cache.SharedIndexInformer

	running context.Context
	stop    context.CancelFunc
	changed func(sessionID string)

	mu      sync.Mutex
	runners map[string]*tracked // by session
}

// New returns a backend that is not yet open.
func New(config Config, access *rest.Config) (*Backend, error) {
	access = rest.CopyConfig(access)
	access.QPS, access.Burst = 200, 400 // a start takes nine requests
	typed, typedErr := kubernetes.NewForConfig(access)
	untyped, untypedErr := dynamic.NewForConfig(access)
	if err := errors.Join(typedErr, untypedErr); err != nil {
		return nil, err
	}
	b := &Backend{config: config, typed: typed, dynamic: untyped, runners: map[string]*tracked{}}
	core := typed.CoreV1().RESTClient()
	b.pods = b.inform(core, "pods", new(corev1.Pod), labelSession)
	b.claims = b.inform(core, "persistentvolumeclaims", new(corev1.PersistentVolumeClaim), labelSession)
	b.namespaces = b.inform(core, "namespaces", new(corev1.Namespace), labelProject)
	return b, nil
}

// inform keeps one kind of object, indexed by a label. One that lies outside its project's namespace is not ours, whatever it says.
func (b *Backend) inform(group rest.Interface, resource string, example runtime.Object, label string) cache.SharedIndexInformer {
	source := cache.NewFilteredListWatchFromClient(group, resource, metav1.NamespaceAll, func(options *metav1.ListOptions) {
		options.LabelSelector = labelInstallation + "=" + b.config.Namespace
	})
	return cache.NewSharedIndexInformer(source, example, 0, cache.Indexers{label: func(item any) ([]string, error) {
		if o := item.(metav1.Object); b.isOurs(o) && o.GetLabels()[label] != "" {
			return []string{o.GetLabels()[label]}, nil
		}
		return nil, nil
	}})
}

// lastState returns the object that an informer's event is about, even if its deletion was missed.
func lastState(item any) any {
	if unknown, ok := item.(cache.DeletedFinalStateUnknown); ok {
		return unknown.Obj
	}
	return item
}

func (b *Backend) isOurs(o metav1.Object) bool {
	labels := o.GetLabels()
	namespace := b.config.namespaceOf(labels[labelProject])
	if o.GetNamespace() == "" {
		return labels[labelInstallation] == b.config.Namespace && o.GetName() == namespace
	}
	return labels[labelInstallation] == b.config.Namespace && o.GetNamespace() == namespace && o.GetName() == nameOf(labels[labelSession])
}

// cached returns the object with a label's value, or nil.
func cached[T any](informer cache.SharedIndexInformer, label, value string) *T {
	if found, _ := informer.GetIndexer().ByIndex(label, value); len(found) > 0 { // the index exists
		return found[0].(*T)
	}
	return nil
}

// Open returns once it knows the cluster's pods, claims and namespaces.
func (b *Backend) Open(ctx context.Context, changed func(sessionID string)) error {
	// An informer would wait for ever for rights that it lacks.
	if _, err := b.typed.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: labelInstallation, Limit: 1}); apierrors.IsForbidden(err) {
		return fmt.Errorf("%w: apply the RBAC in deploy/base", err)
	}
	b.changed = changed
	b.running, b.stop = context.WithCancel(context.WithoutCancel(ctx))
	_, err := b.pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: b.podChanged, UpdateFunc: func(_, pod any) { b.podChanged(pod) }, DeleteFunc: b.podDeleted,
	})
	if err != nil {
		return err
	}
	for _, informer := range []cache.SharedIndexInformer{b.pods, b.claims, b.namespaces} {
		go informer.RunWithContext(b.running)
	}
	cache.WaitForCacheSync(ctx.Done(), b.pods.HasSynced, b.claims.HasSynced, b.namespaces.HasSynced)
	return ctx.Err()
}

// Close leaves the runners running.
func (b *Backend) Close() { b.stop() }

// Address returns the session's Service. Once its runner is ready, the pod's own address takes its place, so nothing waits for DNS.
func (b *Backend) Address(s *client.Session) string {
	return fmt.Sprintf("http://%s.%s.svc:%d", nameOf(s.ID), b.config.namespaceOf(s.ProjectID), runnerPort)
}

// Sessions lists those with a claim or a pod.
func (b *Backend) Sessions(context.Context) ([]string, error) {
	return append(b.claims.GetIndexer().ListIndexFuncValues(labelSession), b.pods.GetIndexer().ListIndexFuncValues(labelSession)...), nil
}

// object is a namespaced object that names its own kind.
type object interface {
	runtime.Object
	metav1.Object
}

func (b *Backend) resourceOf(o object) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(o.GetObjectKind().GroupVersionKind()) // which is right for the few kinds here
	return b.dynamic.Resource(resource).Namespace(o.GetNamespace())
}
