//go:build cluster

package cluster

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ambient-fleet/ambient/e2e/harness"
)

const (
	tokenURL    = "http://ambient-control-plane.ambient.svc:8080/token"
	internalAPI = "http://ambient-api.ambient.svc:8100/api/ambient/v1"

	// shellTools work in any container of a session's pod.
	shellTools = `account=/var/run/secrets/kubernetes.io/serviceaccount bootstrap=/var/run/secrets/ambient/token
		status() { curl -s -o /dev/null -w '%{http_code}\n' --max-time 20 --cacert $account/ca.crt -H "Authorization: Bearer $1" "$2"; }
		connects() { if timeout 3 bash -c "</dev/tcp/$1/$2" 2>/dev/null; then echo yes; else echo no; fi; }
		own=$(curl -s -H "Authorization: Bearer $(<$bootstrap)" "` + tokenURL + `?sidecar=$AMBIENT_SIDECAR" | sed 's/.*"token":"\([^"]*\)".*/\1/')
	`
)

// Each refusal stands beside a like request that succeeds, so that a broken command cannot pass for a guard.
func TestAgentReachesOnlyItsOwnSession(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shared")
	a, b := p.running("a"), p.running("b")
	podA, podB := p.pod(a), p.pod(b)
	assert.Equal(t, []string{"model-gateway"}, sidecarsOf(podA), "with no credential bound")
	sessions, namespace := internalAPI+"/sessions/", kubernetesURL+"/api/v1/namespaces/"+p.namespace
	checks := map[string]struct{ command, want string }{
		"its own pod":                 {"status $(<$account/token) " + namespace + "/pods/" + podA.Name, "200"},
		"its own pod's logs":          {"status $(<$account/token) " + namespace + "/pods/" + podA.Name + "/log?container=model-gateway", "403"},
		"its own Secret":              {"status $(<$account/token) " + namespace + "/secrets/" + podA.Name, "403"},
		"B's pod":                     {"status $(<$account/token) " + namespace + "/pods/" + podB.Name, "403"},
		"B's Secret":                  {"status $(<$account/token) " + namespace + "/secrets/" + podB.Name, "403"},
		"all Secrets":                 {"status $(<$account/token) " + namespace + "/secrets", "403"},
		"Kubernetes, wrong audience":  {"status $(<$bootstrap) " + namespace + "/pods/" + podA.Name, "401"},
		"a token":                     {"status $(<$bootstrap) " + tokenURL, "200"},
		"a token, default audience":   {"status $(<$account/token) " + tokenURL, "401"},
		"its own session":             {"status $own " + sessions + a, "200"},
		"B's session":                 {"status $own " + sessions + b, "404"},
		"B's messages":                {"status $own " + sessions + b + "/messages", "404"},
		"its own runner":              {"connects " + podA.Status.PodIP + " 8001", "yes"},
		"B's runner":                  {"connects " + podB.Status.PodIP + " 8001", "no"},
		"the API's internal listener": {"connects ambient-api.ambient.svc 8100", "yes"},
		"the API's public listener":   {"connects ambient-api.ambient.svc 8000", "no"},
		"the database":                {"connects ambient-postgres.ambient.svc 5432", "no"},
	}
	names, script := slices.Sorted(maps.Keys(checks)), shellTools
	for _, name := range names {
		script += checks[name].command + "\n"
	}

	answers := strings.Fields(p.shell(a, script))

	require.Len(t, answers, len(names))
	for i, name := range names {
		assert.Equal(t, checks[name].want, answers[i], name)
	}

	// The agent shows what it was given: its pod's variables, and every mounted secret.
	given := p.shell(a, `env; cat /proc/[0-9]*/environ | tr '\0' '\n'; find /var/run/secrets/ -type f -exec cat {} \; -exec echo \;`)
	secret, err := kube.CoreV1().Secrets(platform).Get(t.Context(), "ambient", metav1.GetOptions{})
	require.NoError(t, err)
	for _, name := range []string{"signing-key", "keyring", "database-password"} {
		assert.NotContains(t, given, string(secret.Data[name]), name)
	}
	tokens := jwtPattern.FindAllString(given, -1)
	require.Len(t, tokens, 2)
	for _, token := range tokens {
		var claims jwt.RegisteredClaims
		_, _, err := jwt.NewParser().ParseUnverified(token, &claims)
		require.NoError(t, err)
		assert.Equal(t, "system:serviceaccount:"+p.namespace+":"+podA.Name, claims.Subject)
	}
}

func TestARunningSessionsPoliciesAreRestored(t *testing.T) {
	t.Parallel()
	p := newProject(t, "restored")
	own := p.pod(p.running("worker")).Name
	policies := func() string {
		specs, err := kubectl("", "get", "networkpolicies", "-n", p.namespace, "-o", "jsonpath={.items[*].spec}")
		require.NoError(t, err)
		return specs
	}
	want := policies()

	for _, change := range [][]string{
		{"delete", "networkpolicy", own},
		{"delete", "networkpolicy", "runners"},
		{"patch", "networkpolicy", own, "--type=merge", "-p", `{"spec": {"egress": [{}]}}`},
	} {
		_, err := kubectl("", append(change, "-n", p.namespace)...)
		require.NoError(t, err)
		harness.Eventually(t, fmt.Sprint(change, " is undone"), func() bool { return policies() == want })
	}
}

var jwtPattern = regexp.MustCompile(`eyJ[\w-]+\.[\w-]+\.[\w-]+`)

// These are dry runs, in the tests' own namespaces.
func TestControlPlaneIsConfinedToItsOwnNamespaces(t *testing.T) {
	t.Parallel()
	p := newProject(t, "confined")
	as := func(stdin, command string) error {
		_, err := kubectl(stdin, append(strings.Fields(command), "--as=system:serviceaccount:ambient:"+controlPlane)...)
		return err
	}
	binding := fmt.Sprintf(`{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": %[1]q},
		"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": %[1]q},
		"subjects": [{"kind": "ServiceAccount", "namespace": %q, "name": %q}]}`, "ambient-namespace-manager", platform, controlPlane)
	const bind, unlabelled = "apply --server-side --force-conflicts --dry-run=server -f - -n ", "may change only namespaces with the label"
	harness.Eventually(t, "it may bind itself in a project's namespace", func() bool { return as(binding, bind+p.namespace) == nil })

	assert.ErrorContains(t, as(binding, bind+outside), unlabelled)
	assert.ErrorContains(t, as("", "delete --dry-run=server namespace "+outside), unlabelled)
	assert.ErrorContains(t, as("", "label --dry-run=server namespace "+outside+" ambient-code/installation=ambient"), unlabelled)
	assert.ErrorContains(t, as("", "create --dry-run=server namespace ambient-test-other"), unlabelled)
	assert.ErrorContains(t, as("", "label --dry-run=server namespace "+p.namespace+" pod-security.kubernetes.io/enforce-"), "restricted")
	assert.ErrorContains(t, as("", "get secret ambient -n "+platform), "Forbidden")
}
