//go:build cluster

package cluster

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
)

func (p *project) startWith(agent, overrides string) string {
	p.t.Helper()
	p.Ctl("create", "agent", agent).Succeed()
	return strings.TrimSpace(p.Ctl("start", agent, "--prompt", teach(p.t, ""), "--resource-overrides", overrides, "-o", "name").Succeed())
}

func (p *project) assertFails(id, cause string) {
	p.t.Helper()
	p.AwaitPhase(id, client.PhaseFailed)
	assert.Regexp(p.t, "(?s)"+cause, p.Ctl("describe", "session", id).Succeed())
}

func TestStartThatCannotSucceedFailsAtItsDeadline(t *testing.T) {
	p, full := newProject(t, "unlucky"), newProject(t, "full")
	t.Cleanup(func() { redeploy(t, usual) })
	redeploy(t, settings{image: "localhost/no-such-image:test", startDeadline: 15 * time.Second})
	harness.Eventually(t, "the namespace has a quota", func() bool {
		_, err := kubectl("", "create", "quota", "none", "-n", full.namespace, "--hard=pods=0")
		return err == nil
	})
	_, err := kubectl("", "wait", "quota/none", "-n", full.namespace, "--for=jsonpath={.status.used.pods}=0")
	require.NoError(t, err)

	imageless, greedy, refused := p.startWith("imageless", "{}"), p.startWith("greedy", `{"cpu": "9000"}`), full.startWith("refused", "{}")

	p.assertFails(imageless, `ImagePullFailed.*within 15s.*no-such-image`)
	p.assertFails(greedy, `Unschedulable.*within 15s.*Insufficient cpu`)
	full.assertFails(refused, `QuotaExceeded.*within 15s.*exceeded quota`)
	assert.Contains(t, p.Ctl("session", "pod-events", imageless).Succeed(), "Failed to pull image")

	redeploy(t, settings{image: platformImage, startDeadline: 15 * time.Second}) // which has no runnerd
	p.assertFails(p.startWith("crashing", "{}"), `SidecarCrashing.*within 15s.*model-gateway cannot start.*runnerd`)

	redeploy(t, usual)
	for _, again := range []*harness.Process{p.Ctl("run", "imageless", teach(t, "")), p.Ctl("run", "greedy", teach(t, ""))} {
		assert.Equal(t, "Done.\n", again.Succeed())
	}
}

func TestRunnerWithTooLittleMemoryFailsAndSaysSo(t *testing.T) {
	t.Parallel()
	p := newProject(t, "cramped")

	id := p.startWith("hungry", `{"limits": {"memory": "40Mi"}}`)

	p.assertFails(id, `ran out of memory at 40Mi`)
}
