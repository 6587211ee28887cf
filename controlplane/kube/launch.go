package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ambient-fleet/ambient/controlplane"
)

// Launch creates the session's objects, and its pod last.
func (b *Backend) Launch(ctx context.Context, launch controlplane.Launch) error {
	s := b.config.session(launch.Session.ID, launch.Session.ProjectID)
	resources, err := s.resourcesFor(launch.Session.ResourceOverrides)
	if err != nil {
		return &controlplane.LaunchError{Reason: "InvalidResources", Final: true, Message: fmt.Sprintf("Its resource_overrides %v.", err)}
	}
	// The claim comes first and goes last, so whatever else a crash leaves can be found by it.
	if err := b.ensureClaim(ctx, s.claim(resources.storage)); err != nil {
		return explainRefusal(err)
	}
	if err := b.apply(ctx, append(s.surroundings(), s.secret(launch.Sidecars[0]))...); err != nil {
		return explainRefusal(err)
	}
	b.update(s.id, func(t *tracked) { *t = tracked{expected: s.namespaceOf(s.project)} })
	err = b.apply(ctx, s.pod(launch, resources))
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) { // there is no pod whose removal would take the key along
		_ = b.delete(ctx, s.secret(launch.Sidecars[0])) // Purge tries again
	}
	return explainRefusal(err)
}

// ensureClaim leaves a claim as it is, since little of one can change.
func (b *Backend) ensureClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	switch existing, err := b.typed.CoreV1().PersistentVolumeClaims(claim.Namespace).Get(ctx, claim.Name, metav1.GetOptions{}); {
	case apierrors.IsNotFound(err):
		return b.apply(ctx, claim)
	case err == nil && existing.DeletionTimestamp != nil:
		return &controlplane.LaunchError{Reason: "VolumeTerminating", Message: "Its earlier volume is still being deleted."}
	default:
		return err
	}
}

func explainRefusal(err error) error {
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "quota") {
		return &controlplane.LaunchError{Reason: "QuotaExceeded", Message: fmt.Sprintf("Its project's quota has no room: %v. Stop or delete other sessions, or have the quota raised.", err)}
	}
	return err
}

func (b *Backend) apply(ctx context.Context, objects ...object) error {
	var group errgroup.Group
	for _, o := range objects {
		// Kubernetes refuses a binding whose role it cannot find.
		if o.GetObjectKind().GroupVersionKind().Kind == "RoleBinding" {
			if err := group.Wait(); err != nil {
				return err
			}
		}
		group.Go(func() error {
			body, err := json.Marshal(o)
			if err == nil {
				_, err = b.resourceOf(o).Patch(ctx, o.GetName(), types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: controlPlaneName, Force: new(true)})
			}
			return err
		})
	}
	return group.Wait()
}

// delete succeeds for what is gone, or is going with its namespace.
func (b *Backend) delete(ctx context.Context, objects ...object) error {
	for _, o := range objects {
		err := b.resourceOf(o).Delete(ctx, o.GetName(), metav1.DeleteOptions{})
		namespace := cached[corev1.Namespace](b.namespaces, labelProject, o.GetLabels()[labelProject])
		if err != nil && !apierrors.IsNotFound(err) && namespace != nil && namespace.DeletionTimestamp == nil {
			return err
		}
	}
	return nil
}

// Purge deletes the session's own objects.
func (b *Backend) Purge(ctx context.Context, sessionID string) error {
	claim := cached[corev1.PersistentVolumeClaim](b.claims, labelSession, sessionID)
	if claim == nil {
		return nil
	}
	s := b.config.session(sessionID, claim.Labels[labelProject])
	return b.delete(ctx, append(s.surroundings(), s.secret(controlplane.Sidecar{}), s.claim(*claim.Spec.Resources.Requests.Storage()))...)
}
