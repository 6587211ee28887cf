package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
)

func TestCtrlCLeavesNothingRunningAndLosesNothing(t *testing.T) {
	t.Parallel()
	p := harness.New(t, answer("first", "One."), answer("second", "Two."))
	p.Start()
	assert.Contains(t, p.Server.Await(`(?s).*Ctrl-C`)[0], "Agents run in a sandbox")
	ready, err := http.Get(p.URL + "/readyz")
	require.NoError(t, err)
	require.NoError(t, ready.Body.Close())
	assert.Equal(t, http.StatusOK, ready.StatusCode)
	token, err := os.Stat(filepath.Join(p.Data, "admin.token"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), token.Mode())
	p.Ctl("create", "project", "shop").Succeed()
	p.Ctl("create", "agent", "helper", "-p", "shop").Succeed()
	p.Ctl("run", "helper", "The first task.", "-p", "shop").Succeed()

	assert.Zero(t, p.Server.Stop(syscall.SIGINT))

	assert.Empty(t, harness.ProcessesIn(t, p.Data))
	p.Start()
	assert.Equal(t, "Two.\n", p.Ctl("run", "helper", "The second task.", "-p", "shop").Succeed())
	assert.Equal(t, []string{"One."}, lastRequest(p.Model).AssistantTexts())
}

func TestUpRefusesWithTheRemedy(t *testing.T) {
	t.Parallel()
	running := harness.Up(t)
	busy, free := strings.TrimPrefix(running.URL, "http://"), "127.0.0.1:0"
	for want, flags := range map[string][]string{
		"another program is listening on " + busy + ": choose another address with --listen": {"--listen", busy},
		"choose another address with --grpc-listen":                                          {"--grpc-listen", busy},
		"another ambient is running":                                                         {"--data-dir", running.Data},
		"choose another --data-dir":                                                          {"--data-dir", "/dev/null/data"},
		"correct --claude-path":                                                              {"--claude-path", "claude"},
		"keep runnerd beside ambient":                                                        {"--runner-path", "/no/such/file"},
		"cannot reach PostgreSQL":                                                            {"--database-url", "postgres://me:hunter2@/db?host=/no/such/dir"},
		"add --scripted-model":                                                               {"--script", "script.yaml"},
	} {
		p := harness.New(t)
		p.Environ = running.Environ
		up := p.Ambient("up", append([]string{"--listen", free, "--grpc-listen", free}, flags...)...)

		assert.Equal(t, 1, up.Wait())
		assert.Contains(t, up.Stderr.String(), want)
		assert.NotContains(t, up.Stderr.String(), "hunter2")
	}
}

func TestTokenIsForAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	p := harness.Up(t)

	p.CtlWith(p.Ambient("token", "alice").Succeed(), "login", p.URL, "--token-file", "-").Succeed()

	assert.Contains(t, p.Ctl("whoami").Succeed(), "alice")
	assert.Equal(t, 5, p.Ctl("get", "project", harness.Project).Wait())
	assert.Equal(t, 1, p.Ambient("token", "two words").Wait())
	elsewhere := harness.New(t).Ambient("token", "alice")
	assert.Equal(t, 1, elsewhere.Wait())
	assert.Contains(t, elsewhere.Stderr.String(), "no signing key")
}

func TestControlPlaneOfItsOwnAdoptsItsRunners(t *testing.T) {
	t.Parallel()
	p := harness.New(t, answer("", "Hello.")).Up("--no-control-plane")
	id := p.StartAgent("patient", "Say hello.")
	assert.Contains(t, p.Ctl("describe", "session", id).Succeed(), "waiting for a control plane")

	first := p.Ambient("control-plane")
	assert.Equal(t, "Hello.\n", p.Ctl("session", "events", id).Succeed())
	runners := p.Runners()
	assert.Zero(t, first.Stop(syscall.SIGTERM))

	p.Ambient("control-plane")
	assert.Equal(t, "Hello.\n", p.Ctl("session", "send", id, "Again.", "-f").Succeed())
	assert.Equal(t, runners, p.Runners())
	p.Ctl("stop", id).Succeed()
	p.AwaitPhase(id, client.PhaseStopped)
}
