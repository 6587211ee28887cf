package bench

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/claudecode/claudetest"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
	"github.com/ambient-fleet/ambient/sdk/agui"
)

var hello = scriptedmodel.Script{Replies: []scriptedmodel.Reply{{Text: "Hello."}}}

// BenchmarkFirstToken alternates between Claude Code alone and an agent. Starts vary, so it takes more rounds.
func BenchmarkFirstToken(b *testing.B) {
	p := harness.New(b, hello).UpEmbedded()
	var bare, ours [2][]float64
	for round := range 15 {
		alone, agent := bareTurns(b, p), agentTurns(b, p, fmt.Sprint("agent-", round))
		for turn := range 2 {
			bare[turn], ours[turn] = append(bare[turn], alone[turn]), append(ours[turn], agent[turn])
		}
	}
	report("start to first token, ms", ours[0], "Claude Code alone", bare[0])
	report("next turn to first token, ms", ours[1], "Claude Code alone", bare[1])
}

func milliseconds(since time.Time) float64 { return time.Since(since).Seconds() * 1000 }

// bareTurns returns how long the first token of each of two turns takes.
func bareTurns(b *testing.B, p *harness.Platform) (took [2]float64) {
	cmd := exec.CommandContext(b.Context(), claudetest.Path(b), "--print", "--model=claude-sonnet-4-6",
		"--input-format=stream-json", "--output-format=stream-json", "--verbose", "--include-partial-messages")
	cmd.Dir = b.TempDir()
	cmd.Env = slices.Concat(p.Environ, []string{"HOME=" + b.TempDir(), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"})
	stdin, err := cmd.StdinPipe()
	require.NoError(b, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(b, err)

	start, lines := time.Now(), bufio.NewScanner(stdout)
	require.NoError(b, cmd.Start())
	for turn := range took {
		_, err := io.WriteString(stdin, `{"type":"user","message":{"role":"user","content":"Say hello."}}`+"\n")
		require.NoError(b, err)
		for lines.Scan() && !strings.Contains(lines.Text(), `"type":"result"`) {
			if took[turn] == 0 && strings.Contains(lines.Text(), `"text_delta"`) {
				took[turn] = milliseconds(start)
			}
		}
		require.NotZero(b, took[turn])
		start = time.Now()
	}
	require.NoError(b, stdin.Close())
	require.NoError(b, cmd.Wait())
	return took
}

func agentTurns(b *testing.B, p *harness.Platform, agent string) (took [2]float64) {
	p.Ctl("create", "agent", agent).Succeed()
	var session string
	for turn := range took {
		start := time.Now()
		for event, err := range p.API.Run(b.Context(), harness.Project, agent, "Say hello.") {
			require.NoError(b, err)
			if event.Type == agui.RunStarted {
				session = event.ThreadID
			} else if took[turn] == 0 && event.Type == agui.TextMessageContent {
				took[turn] = milliseconds(start)
			}
		}
		require.NotZero(b, took[turn])
	}
	p.Ctl("stop", session).Succeed()
	p.AwaitPhase(session, client.PhaseStopped)
	return took
}

// BenchmarkIdleMemory looks at each part in a process of its own, after one turn.
func BenchmarkIdleMemory(b *testing.B) {
	p := harness.New(b, hello).UpEmbedded("--no-control-plane")
	plane := p.Ambient("control-plane")
	defer plane.Stop(syscall.SIGTERM)
	session := p.StartAgent("greeter", "Say hello.")
	p.Ctl("session", "events", session).Succeed()
	reportMemory(b, "idle API server", p.Server.PID(), "VmRSS", 60)
	reportMemory(b, "idle runnerd", p.Runner(), "VmRSS", 25)
	p.Ctl("stop", session).Succeed()
	p.AwaitPhase(session, client.PhaseStopped)
}
