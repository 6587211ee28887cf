package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/claudecode/claudetest"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
)

// Session returns a session as it is now.
func (p *Platform) Session(id string) client.Session {
	p.t.Helper()
	session, err := p.API.GetSession(p.t.Context(), id)
	require.NoError(p.t, err)
	return session
}

// AwaitPhase waits for a session to reach a phase, and fails at once if it fails instead.
func (p *Platform) AwaitPhase(id string, phase client.Phase) (session client.Session) {
	p.t.Helper()
	Eventually(p.t, "the session is "+string(phase), func() bool {
		session = p.Session(id)
		require.False(p.t, session.Phase == client.PhaseFailed && phase != client.PhaseFailed, "the session failed: %v", session.Conditions)
		return session.Phase == phase
	})
	return session
}

// Workspace returns where a session's agent works.
func (p *Platform) Workspace(id string) string {
	return filepath.Join(p.Data, "sessions", id, "workspace")
}

// Recorded returns the payloads of a session's messages of one type.
func (p *Platform) Recorded(id, eventType string) (payloads []string) {
	p.t.Helper()
	messages, err := p.API.ListSessionMessages(p.t.Context(), id, nil)
	require.NoError(p.t, err)
	for _, message := range messages {
		if message.EventType == eventType {
			payloads = append(payloads, message.Payload)
		}
	}
	return payloads
}

// AwaitPID waits for a tool to write a process id to a file of the workspace, and takes the file away.
// It returns the id by which this machine knows the process.
func (p *Platform) AwaitPID(id, file string) (pid int) {
	p.t.Helper()
	path := filepath.Join(p.Workspace(id), file)
	Eventually(p.t, "a tool writes "+file, func() bool {
		data, _ := os.ReadFile(path)
		_, err := fmt.Sscan(string(data), &pid)
		return err == nil
	})
	require.NoError(p.t, os.Remove(path))
	for outside := range ProcessesIn(p.t, filepath.Dir(p.Workspace(id))) {
		if status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", outside)); regexp.MustCompile(fmt.Sprintf(`(?m)^NSpid:.*\s%d$`, pid)).Match(status) {
			return outside
		}
	}
	require.FailNow(p.t, "the process has ended", "%s held %d", file, pid)
	return 0
}

// Sidecars returns the ids of the sidecars' processes.
func (p *Platform) Sidecars() []int {
	return p.running(Program(p.t, "runnerd") + " " + runnerspec.SidecarCommand)
}

// Runners returns the ids of the runners' processes.
func (p *Platform) Runners() []int {
	runners, sidecars := p.running(Program(p.t, "runnerd")+" "), p.Sidecars()
	return slices.DeleteFunc(runners, func(pid int) bool { return slices.Contains(sidecars, pid) })
}

// Runner returns the id of the only runner.
func (p *Platform) Runner() int { return p.only(p.Runners()) }

// Claudes returns the ids of Claude Code's processes.
func (p *Platform) Claudes() []int { return p.running(claudetest.Path(p.t) + " --print") }

// Claude returns the id of the only one.
func (p *Platform) Claude() int { return p.only(p.Claudes()) }

func (p *Platform) running(prefix string) (pids []int) {
	for pid, command := range ProcessesIn(p.t, p.Data) {
		if strings.HasPrefix(command, prefix) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (p *Platform) only(pids []int) int {
	p.t.Helper()
	require.Len(p.t, pids, 1)
	return pids[0]
}
