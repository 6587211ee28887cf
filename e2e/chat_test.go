package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
)

func TestAChatOnATerminal(t *testing.T) {
	t.Parallel()
	never := make(chan struct{})
	defer close(never)
	p := harness.Up(t, answer("Hello.", "Good morning.\x1b[2J"), shell("Tidy", "touch tidied"), answer("Again.", "Welcome back."),
		scriptedmodel.Script{When: "Ramble.", Replies: []scriptedmodel.Reply{{Text: "Once upon a time there was no end.", Hold: never}}})
	p.Ctl("create", "agent", "helper", "--approval-policy", `tool.name == "Bash"`).Succeed()

	chat := p.CtlOnTerminal("chat", "shop/helper")
	chat.Await(`> $`)
	chat.Type("Hello.")
	chat.Await(`(?s)Good morning.*> $`)
	assert.NotContains(t, chat.Stdout.String(), "\x1b")
	id := strings.TrimSpace(p.Ctl("get", "session", "helper", "-o", "name").Succeed())

	chat.Type("Tidy up,\\\nplease.")
	chat.Await(`Allow it\?`)
	chat.Type("yes")
	chat.Await(`(?s)Done\..*> $`)
	assert.Equal(t, "Tidy up,\nplease.", p.Recorded(id, "user")[1])

	chat.Type("Ramble.")
	chat.Await("Once")
	require.NoError(t, syscall.Kill(chat.PID(), syscall.SIGINT))
	chat.Await(`(?s)interrupted.*> $`)
	chat.Type("/stop")
	assert.Zero(t, chat.Wait())
	p.AwaitPhase(id, client.PhaseStopped)

	piped := p.CtlWith("Again.\r\n\nAgain.", "chat", "helper", "--continue")
	assert.Equal(t, "Welcome back.\nWelcome back.\n", piped.Succeed())
	assert.Len(t, p.Recorded(id, "user"), 5, "it went on with the same session")

	p.Ctl("create", "agent", "brief", "--stop-on-run-finished").Succeed()
	assert.Equal(t, strings.Repeat("Welcome back.\n", 3), p.CtlWith(strings.Repeat("Again.\\\n", 3), "chat", "brief").Succeed())

	left := p.CtlOnTerminal("chat", "helper")
	left.Await(`(?s)Continuing session ` + id + `.*> $`)
	assert.Equal(t, 130, left.Stop(syscall.SIGINT))
	assert.Equal(t, client.PhaseRunning, p.Session(id).Phase)
}
