package kube

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ambient-fleet/ambient/controlplane"
)

// Identify has Kubernetes review a projected token. Its audience, namespace, ServiceAccount and pod must all be one live runner's.
func (b *Backend) Identify(ctx context.Context, token, role string) (none controlplane.Runner, err error) {
	if token == "" {
		return none, controlplane.ErrUnknownRunner
	}
	review, err := b.typed.AuthenticationV1().TokenReviews().Create(ctx, &authenticationv1.TokenReview{
		Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{audience(role)}},
	}, metav1.CreateOptions{})
	if err != nil {
		return none, err
	}
	status := review.Status
	account, isAccount := strings.CutPrefix(status.User.Username, "system:serviceaccount:")
	namespace, name, _ := strings.Cut(account, ":")
	if !status.Authenticated || !isAccount || !slices.Contains(status.Audiences, audience(role)) {
		return none, controlplane.ErrUnknownRunner
	}
	// Not from the cache, which a replica may not yet have brought up to date. A session's pod is named as its account is.
	pod, err := b.typed.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case err != nil && !apierrors.IsNotFound(err):
		return none, err
	case err != nil, !b.isOurs(pod), hasExited(pod), pod.Spec.ServiceAccountName != name,
		!slices.Equal(status.User.Extra["authentication.kubernetes.io/pod-uid"], []string{string(pod.UID)}):
		return none, controlplane.ErrUnknownRunner
	}
	runner := controlplane.Runner{ID: pod.Annotations[annotationRunner], SessionID: pod.Labels[labelSession]}
	err = json.Unmarshal([]byte(pod.Annotations[annotationCredentials]), &runner.Credentials)
	return runner, err
}
