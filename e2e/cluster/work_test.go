//go:build cluster

package cluster

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
)

func TestAgentDoesTheDemosJobInAPod(t *testing.T) {
	t.Parallel()
	p := newProject(t, "demo")
	script, err := os.ReadFile("../../examples/demo/script.yaml")
	require.NoError(t, err)
	callFixture(t, http.MethodPut, "/scripts", string(script))
	p.Ctl("create", "agent", "fixer", "--repo-url", fixtureURL+"/git/demo").Succeed()

	run := p.Ctl("run", "fixer", harness.DemoTask)

	// Reasoning is never stored, so it came live.
	assert.Regexp(t, `(?s)I should see the failure.*Edit\(.*The test passes`, run.Succeed())
	id := run.Await(`Started session (\w+)`)[1]
	assert.Regexp(t, `(?s)^Lower the case of slugs\n.*PASS\n$`, p.shell(id, "git log -1 --format=%s && sh test.sh"))
	assert.Regexp(t, `(?s)Scheduled.*Started`, p.Ctl("session", "pod-events", id).Succeed())
	assert.Contains(t, p.Ctl("session", "logs", id).Succeed(), "session="+id)

	pod, err := kubectl("", "get", "pod", "-n", p.namespace, p.pod(id).Name, "-o", "yaml")
	require.NoError(t, err)
	secret, err := kube.CoreV1().Secrets(platform).Get(t.Context(), "ambient", metav1.GetOptions{})
	require.NoError(t, err)
	for name, value := range secret.Data {
		assert.NotContains(t, pod, string(value), name)
	}
	assert.NotContains(t, pod, harness.DemoTask)

	p.Ctl("stop", id).Succeed()
	p.AwaitPhase(id, client.PhaseStopped)
	assert.NotRegexp(t, `\bsecret/`, p.objects(id))
	harness.Eventually(t, "its pod and its policy are gone", func() bool {
		left := strings.Join(p.objects(id), " ")
		return !strings.Contains(left, "pod/") && !strings.Contains(left, "networkpolicy")
	})
	p.CtlWith("staged\n", "session", "files", "upload", id, "note").Succeed()
	for range 8 { // from either replica
		assert.Equal(t, "staged\n", p.Ctl("session", "files", "download", id, "note").Succeed())
	}
	p.Ctl("session", "start", id).Succeed()
	assert.Equal(t, "Lower the case of slugs\nstaged\n", p.shell(id, "git log -1 --format=%s; cat note"))
}

func TestDeletionRemovesOnlyWhatWasDeleted(t *testing.T) {
	t.Parallel()
	p := newProject(t, "kube-system")
	other := newProject(t, "default")
	doomed, sibling := p.running("doomed"), p.running("sibling")
	before, pod := p.objects(sibling), p.pod(sibling)
	require.Len(t, before, 8)

	p.Ctl("delete", "session", doomed).Succeed()

	harness.Eventually(t, "its objects are gone", func() bool { return len(p.objects(doomed)) == 0 })
	assert.Equal(t, "alive\n", p.shell(sibling, "echo alive"))
	assert.Equal(t, before, p.objects(sibling))
	assert.Equal(t, pod.UID, p.pod(sibling).UID)

	for _, p := range []*project{p, other} {
		_, err := kube.CoreV1().Namespaces().Get(t.Context(), p.namespace, metav1.GetOptions{})
		require.NoError(t, err)
		p.Ctl("delete", "project", p.name).Succeed()
	}

	for _, p := range []*project{p, other} {
		harness.Eventually(t, p.namespace+" is gone", func() bool {
			_, err := kube.CoreV1().Namespaces().Get(t.Context(), p.namespace, metav1.GetOptions{})
			return apierrors.IsNotFound(err)
		})
		namesake, err := kubectl("", "get", "namespace", p.name, "-o", "yaml", "--show-managed-fields")
		require.NoError(t, err)
		assert.NotContains(t, namesake, "ambient")
		assert.Contains(t, namesake, "phase: Active")
		contents, err := kubectl("", "get", "-n", p.name, "-o", "name", "pods,rolebindings,networkpolicies", "-l", "ambient-code/installation")
		require.NoError(t, err)
		assert.Empty(t, contents)
	}
}
