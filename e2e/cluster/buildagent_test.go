//go:build cluster

package cluster

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ambient-fleet/ambient/e2e/harness"
)

// Access reviews need no such resources to exist, so they can stand in for OpenShift. The binding is the one that the control plane makes there.
func TestBuildAgentMayWorkOnlyInItsProject(t *testing.T) {
	t.Parallel()
	const role = "../../deploy/openshift/build-agent.yaml"
	p, other := newProject(t, "builder"), newProject(t, "bystander")
	_, err := kubectl("", "apply", "-f", role)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = kubectl("", "delete", "-f", role) })
	account := p.namespace + ":ambient-agent"
	harness.Eventually(t, "it is bound", func() bool {
		_, err := kubectl("", "create", "rolebinding", "ambient-agent", "-n", p.namespace, "--clusterrole=ambient-build-agent", "--serviceaccount="+account)
		return err == nil
	})
	may := func(verb, group, resource, namespace string) bool {
		asked := authorizationv1.ResourceAttributes{Verb: verb, Group: group, Namespace: namespace}
		asked.Resource, asked.Subresource, _ = strings.Cut(resource, "/")
		review, err := kube.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "system:serviceaccount:" + account, Groups: []string{"system:serviceaccounts", "system:authenticated"}, ResourceAttributes: &asked,
		}}, metav1.CreateOptions{})
		require.NoError(t, err)
		return review.Status.Allowed
	}
	each := func(resources map[string]string, check func(verb, group, resource string)) {
		for group, names := range resources {
			for resource := range strings.FieldsSeq(names) {
				for verb := range strings.FieldsSeq("get list watch create update patch delete") {
					check(verb, group, resource)
				}
			}
		}
	}
	harness.Eventually(t, "the binding is in force", func() bool { return may("get", "", "pods", p.namespace) })

	each(map[string]string{
		"":                          "pods pods/log services configmaps secrets persistentvolumeclaims serviceaccounts events",
		"apps":                      "deployments statefulsets replicasets",
		"batch":                     "jobs cronjobs",
		"build.openshift.io":        "buildconfigs buildconfigs/instantiate builds builds/log",
		"image.openshift.io":        "imagestreams imagestreamtags imagestreamimages",
		"networking.k8s.io":         "networkpolicies",
		"rbac.authorization.k8s.io": "roles rolebindings",
		"route.openshift.io":        "routes",
	}, func(verb, group, resource string) {
		assert.True(t, may(verb, group, resource, p.namespace), "%s %s", verb, resource)
		assert.False(t, may(verb, group, resource, other.namespace), "%s %s in another project", verb, resource)
	})
	each(map[string]string{
		"":                          "nodes namespaces persistentvolumes secrets",
		"apiextensions.k8s.io":      "customresourcedefinitions",
		"rbac.authorization.k8s.io": "clusterroles clusterrolebindings",
	}, func(verb, group, resource string) {
		assert.False(t, may(verb, group, resource, ""), "%s %s in the whole cluster", verb, resource)
	})
	for _, verb := range []string{"bind", "escalate"} {
		assert.False(t, may(verb, "rbac.authorization.k8s.io", "roles", p.namespace), verb)
	}
}
