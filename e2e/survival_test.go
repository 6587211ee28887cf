package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// longTool detaches a process, and runs until the workspace has a file named go.
const longTool = `echo ran >> runs; setsid sleep 600 >/dev/null 2>&1 & echo $! > daemon; echo $$ > tool; until [ -e go ]; do sleep 0.2; done`

func workScripts() []scriptedmodel.Script {
	work, resume := shell("Work.", longTool), shell("cut short", "cat notes")
	work.Replies[0].Text, work.Replies[1].Text, resume.Replies[1].Text = "Starting.", "Finished.", "Finished."
	return []scriptedmodel.Script{
		shell("Take notes.", "echo draft > notes"), work, resume, answer("First in line.", "One."), answer("Second in line.", "Two."),
	}
}

// midTurn is a session with one turn behind it, a tool running, two messages waiting and two people watching.
type midTurn struct {
	*harness.Platform

	t         *testing.T
	id        string
	run, send *harness.Process
	processes []int // of the runner, the agent and its tools
}

func reachMidTurn(t *testing.T, p *harness.Platform) *midTurn {
	t.Helper()
	m := &midTurn{Platform: p, t: t, id: p.StartAgent("worker", "Take notes.")}
	p.Ctl("session", "events", m.id).Succeed()
	m.run = p.Ctl("run", "worker", "Work.")
	m.processes = []int{p.AwaitPID(m.id, "tool"), p.AwaitPID(m.id, "daemon"), p.Runner(), p.Claude()}
	m.run.Await(`Bash\(`)
	m.awaitRecorded(record.TypeToolUse, 2)
	p.Ctl("session", "send", m.id, "First in line.").Succeed()
	m.send = p.Ctl("session", "send", m.id, "Second in line.", "-f")
	m.awaitRecorded(record.TypeUser, 4)
	return m
}

func (m *midTurn) awaitRecorded(eventType string, count int) {
	m.t.Helper()
	harness.Eventually(m.t, "the record has "+eventType, func() bool { return len(m.Recorded(m.id, eventType)) == count })
}

// finishTool lets the tool end, and waits until the agent has gone back to the model.
func (m *midTurn) finishTool() {
	m.t.Helper()
	before := len(m.Model.Requests())
	require.NoError(m.t, os.WriteFile(filepath.Join(m.Workspace(m.id), "go"), nil, 0o600))
	harness.Eventually(m.t, "the turn goes on", func() bool { return len(m.Model.Requests()) > before })
}

// assertUndisturbed checks that the same runner finished the work.
func (m *midTurn) assertUndisturbed() {
	m.t.Helper()
	m.assertAnsweredOnce(`Work\.`, `(\n )? → .*`) // on a line of its own after a remark
	assert.Contains(m.t, m.processes, m.Runner())
	assert.Empty(m.t, m.Recorded(m.id, record.TypeSystem))
	m.assertStopsCleanly()
}

// assertReplaced checks that one new runner finished the work, and that the user can see why.
func (m *midTurn) assertReplaced(why string) {
	m.t.Helper()
	m.assertAnsweredOnce(`Work\.\s*\|[^|]*cut short[^|]*`, `\n● Bash\(cat notes\) → draft`)
	assert.Regexp(m.t, `^[^|]*runner_replaced[^|]*`+why+`[^|]*\|[^|]*turn_cut_short[^|]*$`, strings.Join(m.Recorded(m.id, record.TypeSystem), "|"))
	assert.EqualValues(m.t, 1, m.Session(m.id).SDKRestartCount)
	for pid, command := range harness.ProcessesIn(m.t, m.Data) {
		assert.NotContains(m.t, m.processes, pid, "%s outlived its runner", command)
	}
	m.assertStopsCleanly()
}

// assertAnsweredOnce takes patterns for what the agent was told of its work, and for what the user saw after the long tool began.
func (m *midTurn) assertAnsweredOnce(work, shown string) {
	m.t.Helper()
	assert.Regexp(m.t, `^Starting\.\n● Bash\(echo ran[^→\n]*`+shown+`\nFinished\.\n$`, m.run.Succeed())
	assert.Equal(m.t, "Two.\n", m.send.Succeed())
	m.awaitRecorded(record.TypeAssistant, 5)
	assert.Equal(m.t, []string{"Done.", "Starting.", "Finished.", "One.", "Two."}, m.Recorded(m.id, record.TypeAssistant))
	assert.Empty(m.t, m.Recorded(m.id, record.TypeError))
	assert.Regexp(m.t, `^[^|]*Take notes\.[^|]*\|`+work+`\|First in line\.\|Second in line\.$`, strings.Join(lastRequest(m.Model).UserTexts(), "|"))
	assert.Equal(m.t, "ran\n", m.Ctl("session", "workspace", "get", m.id, "runs").Succeed())
}

func (m *midTurn) assertStopsCleanly() {
	m.t.Helper()
	m.Ctl("stop", m.id).Succeed()
	m.AwaitPhase(m.id, client.PhaseStopped)
	assert.Empty(m.t, harness.ProcessesIn(m.t, filepath.Join(m.Data, "sessions")))
}

func TestASessionSurvivesTheLossOfItsProcesses(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		victim func(*harness.Platform) int
		signal syscall.Signal
		why    string
	}{
		"Claude Code is killed": {(*harness.Platform).Claude, syscall.SIGKILL, "Claude Code ended unexpectedly"},
		"Claude Code freezes":   {(*harness.Platform).Claude, syscall.SIGSTOP, "Claude Code gave no sign of life"},
		"runnerd is killed":     {(*harness.Platform).Runner, syscall.SIGKILL, "signal: killed"},
		"runnerd freezes":       {(*harness.Platform).Runner, syscall.SIGSTOP, "runner gave no sign of life"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := reachMidTurn(t, harness.Up(t, workScripts()...))

			require.NoError(t, syscall.Kill(c.victim(m.Platform), c.signal))

			struck := time.Now()
			m.run.Wait()
			t.Logf("a new runner was ready after %v", m.Session(m.id).PhaseChangedAt.Sub(struck).Round(100*time.Millisecond))
			m.assertReplaced(c.why)
		})
	}
}

func TestASessionSurvivesTheLossOfAmbientUp(t *testing.T) {
	t.Parallel()
	m := reachMidTurn(t, harness.New(t, workScripts()...).UpEmbedded())

	m.Server.Stop(syscall.SIGKILL)
	m.Start(m.SameAddresses()...)

	m.assertReplaced("restart of the platform")
}

func TestATurnGoesOnWithoutTheControlPlane(t *testing.T) {
	t.Parallel()
	p := harness.New(t, workScripts()...).Up("--no-control-plane")
	plane := p.Ambient("control-plane")
	m := reachMidTurn(t, p)

	plane.Stop(syscall.SIGKILL)
	m.finishTool()
	p.Ambient("control-plane")

	m.assertUndisturbed()
}

func TestATurnGoesOnWithoutTheAPIServer(t *testing.T) {
	t.Parallel()
	p := harness.New(t, workScripts()...).Up("--no-control-plane")
	p.Server.Stop(syscall.SIGTERM)
	p.Serve()
	p.Ambient("control-plane")
	m := reachMidTurn(t, p)

	p.Server.Stop(syscall.SIGKILL)
	m.finishTool()
	p.Serve()

	m.assertUndisturbed()
}

func TestATurnGoesOnWhilePostgreSQLRestarts(t *testing.T) {
	t.Parallel()
	m := reachMidTurn(t, harness.New(t, workScripts()...).UpEmbedded())
	pidFile, err := os.ReadFile(filepath.Join(m.Data, "postgres", "data", "postmaster.pid"))
	require.NoError(t, err)
	var postmaster int
	_, err = fmt.Sscan(string(pidFile), &postmaster)
	require.NoError(t, err)

	require.NoError(t, syscall.Kill(postmaster, syscall.SIGKILL))
	m.finishTool()

	m.Server.Await("PostgreSQL has ended")
	m.assertUndisturbed()
}

func TestATurnOutlastsThreeRunnerTokens(t *testing.T) {
	t.Parallel()
	const life = 5 * time.Second
	m := reachMidTurn(t, harness.New(t, workScripts()...).Up("--runner-token-ttl", life.String()))

	started := m.Session(m.id).PhaseChangedAt
	harness.Eventually(t, "three tokens have expired", func() bool { return time.Since(started) > 3*life })
	m.finishTool()

	m.assertUndisturbed()
}

func TestThreeCrashesInARowFailASession(t *testing.T) {
	t.Parallel()
	p := harness.Up(t, shell("", longTool))
	id := p.StartAgent("unlucky", "Work.")
	events := p.Ctl("session", "events", id)

	for range 3 {
		p.AwaitPID(id, "tool")
		require.NoError(t, syscall.Kill(p.Claude(), syscall.SIGKILL))
	}

	assert.Equal(t, 3, events.Wait())
	assert.Contains(t, events.Stderr.String(), "crashed 3 times in a row")
	assert.Equal(t, "AgentExited", p.AwaitPhase(id, client.PhaseFailed).Conditions[0].Reason)
	assert.Regexp(t, `(?s)signal:\s+killed.*started\s+Claude\s+Code`, p.Ctl("describe", "session", id).Succeed())
	assert.Empty(t, harness.ProcessesIn(t, p.Data))

	p.Model.Add(answer("cut short", "Back."))
	p.Ctl("session", "start", id).Succeed()
	assert.Equal(t, "Back.\n", p.Ctl("session", "events", id).Succeed())
}

func TestARestartedControlPlaneRemovesTheRunnerOfADeletedSession(t *testing.T) {
	t.Parallel()
	p := harness.New(t, workScripts()...).Up("--no-control-plane")
	plane := p.Ambient("control-plane")
	id := p.StartAgent("doomed", "Work.")
	daemon := p.AwaitPID(id, "daemon")
	plane.Stop(syscall.SIGKILL)
	p.Ctl("delete", "session", id).Succeed()
	require.Contains(t, harness.ProcessesIn(t, p.Data), daemon)

	p.Ambient("control-plane")

	awaitFilesGone(t, p, id)
	assert.Empty(t, harness.ProcessesIn(t, p.Data))
}

func awaitFilesGone(t *testing.T, p *harness.Platform, id string) {
	t.Helper()
	harness.Eventually(t, "its files are gone", func() bool {
		_, err := os.Stat(filepath.Dir(p.Workspace(id)))
		return os.IsNotExist(err)
	})
}
