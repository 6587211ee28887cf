package runnerd_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/internal/apitest"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/sdk/agui"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// longCommand notes its process id and never ends.
const longCommand = "echo $$ >> tool.pid; sleep 600"

// pid waits for a tool to write a process id to a file of the workspace.
func (w *world) pid(file string) (pid int) {
	w.t.Helper()
	w.await("a tool writes "+file, func() bool {
		data, _ := os.ReadFile(filepath.Join(w.config.Workspace, file))
		_, err := fmt.Sscan(string(data), &pid)
		return err == nil
	})
	return pid
}

func (p *process) claudePID() int {
	p.t.Helper()
	match := regexp.MustCompile(`started Claude Code.* pid=(\d+)`).FindStringSubmatch(readFile(p.t, p.log))
	require.NotNil(p.t, match)
	pid, err := strconv.Atoi(match[1])
	require.NoError(p.t, err)
	return pid
}

// alive is false of a zombie too, since a container may have nothing that collects orphans.
func alive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

func TestAFailedCloneSaysWhy(t *testing.T) {
	t.Parallel()
	host := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(host.Close)
	w := newWorld(t, client.SessionCreate{RepoURL: strings.Replace(host.URL, "://", "://ada:hunter2@", 1) + "/shop.git"})

	runner := w.launch()

	failure := runner.failure()
	assert.Equal(t, runnerspec.ReasonCloneFailed, failure.Reason)
	assert.Contains(t, failure.Message, host.URL+"/shop.git")
	assert.Contains(t, failure.Message, "not found")
	assert.NotContains(t, failure.Message+readFile(t, runner.log), "hunter2")
}

func TestAMissingClaudeCodeSaysWhy(t *testing.T) {
	t.Parallel()
	w := newWorld(t, client.SessionCreate{})
	w.config.ClaudePath = filepath.Join(t.TempDir(), "absent")

	failure := w.launch().failure()

	assert.Equal(t, runnerspec.ReasonAgentNotStarted, failure.Reason)
	assert.Contains(t, failure.Message, w.config.ClaudePath)
}

func TestARefusedKeyFailsAtOnceAndLosesNoMessage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, client.SessionCreate{}, says("", "Hello."))
	w.gateway.ModelKey = "not-the-right-key"
	runner := w.start()

	run := w.ask("Hi.")

	failure := runner.failure()
	assert.Equal(t, runnerspec.ReasonModelKeyRefused, failure.Reason)
	assert.Contains(t, failure.Message, "ANTHROPIC_API_KEY")
	assert.Equal(t, failure.Message, run.ending().Message)
	assert.Equal(t, []string{"error"}, run.recorded().types())
	assert.Less(t, len(w.model.Requests()), 5, "it sat out Claude Code's ten retries")
	assert.Zero(t, w.status().DeliveredSeq)

	w.gateway.ModelKey = w.model.Key()
	w.start()
	again := w.watch(run.seq).finish()
	assert.Equal(t, "Hello.", again.text())
	assert.Equal(t, 1, strings.Count(strings.Join(w.lastRequest().UserTexts(), "\n"), "Hi."))
}

func TestSIGTERMEndsTheRunAndEveryProcess(t *testing.T) {
	t.Parallel()
	w := newWorld(t, client.SessionCreate{}, says("again", "Back."), script{When: "work", Replies: []reply{
		{Tools: bash("set -m; (trap '' TERM HUP; exec sleep 600) >/dev/null 2>&1 & echo $! > daemon.pid; disown")},
		{Tools: bash(longCommand)},
	}})
	runner := w.start()
	run := w.watch(w.say("work")).until(agui.ToolCallResult).until(agui.ToolCallEnd)
	pids := []int{runner.claudePID(), w.pid("daemon.pid"), w.pid("tool.pid")}
	require.True(t, alive(pids[1]))
	_, err := w.user.StopSession(w.ctx, w.session)
	require.NoError(t, err)

	assert.Zero(t, runner.signal(syscall.SIGTERM))

	assert.Equal(t, []string{"tool_use", "tool_result", "tool_use"}, run.recorded().types())
	assert.Equal(t, client.PhaseStopped, w.reportExit(&runnerspec.Failure{Reason: "RunnerExited", Message: "It ended.", Crashed: true}).Phase)
	assert.Equal(t, record.CodeStopped, run.finish().ending().Code)
	require.Equal(t, []string{"tool_use", "tool_result", "tool_use", "error"}, run.recorded().types())
	assert.Equal(t, record.CodeStopped, payload[record.Notice](t, run.recorded()[3]).Code)
	assert.NoFileExists(t, w.config.TerminationFile)
	for _, pid := range pids {
		assert.False(t, alive(pid), "process %d of %v is left", pid, pids)
	}

	_, err = w.user.StartSession(w.ctx, w.session)
	require.NoError(t, err)
	w.start()
	assert.Equal(t, "Back.", w.ask("again").text())
	assert.Equal(t, []string{"work", "again"}, w.lastRequest().UserTexts())
}

func TestAfterSIGKILLEachMessageReachesTheAgentOnce(t *testing.T) {
	t.Parallel()
	for name, stuck := range map[string]reply{
		"while a tool runs":      {Tools: bash(longCommand)},
		"while the model speaks": {Text: "Never finished.", Hold: make(chan struct{})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, client.SessionCreate{}, says("settled", "One."), script{When: "in doubt", Replies: []reply{stuck}},
				says("cut short", "Two."), says("queued", "Three."))
			runner := w.start()
			w.ask("settled")
			inDoubt, queued := w.say("in doubt"), w.say("queued")
			pids := []int{runner.claudePID()}
			if stuck.Hold == nil {
				pids = append(pids, w.pid("tool.pid"))
			} else {
				w.watch(inDoubt).until(agui.TextMessageContent)
			}

			runner.signal(syscall.SIGKILL)
			w.start()

			resumed := w.watch(inDoubt).finish()
			assert.Equal(t, "Two.", resumed.text())
			assert.Equal(t, []any{"turn_cut_short"}, resumed.noticeCodes())
			assert.Equal(t, "Three.", w.watch(queued).finish().text())
			said := strings.Join(w.lastRequest().UserTexts(), "|")
			assert.Regexp(t, `^settled\|in doubt\s*\|[^|]*cut short[^|]*\|queued$`, said)
			for _, pid := range pids {
				w.await("the killed runner's processes end", func() bool { return !alive(pid) })
			}
		})
	}
}

func TestTheDeathOfClaudeCodeLeavesTheRunToTheNextRunner(t *testing.T) {
	t.Parallel()
	w := newWorld(t, client.SessionCreate{}, script{Replies: []reply{{Tools: bash(longCommand)}}}, says("cut short", "Back."))
	runner := w.start()
	run := w.watch(w.say("work")).until(agui.ToolCallEnd)
	tool := w.pid("tool.pid")

	require.NoError(t, syscall.Kill(runner.claudePID(), syscall.SIGKILL))

	failure := runner.failure()
	assert.Equal(t, runnerspec.ReasonAgentExited, failure.Reason)
	assert.Contains(t, failure.Message, "killed")
	assert.False(t, alive(tool))

	assert.Equal(t, client.PhaseCreating, w.reportExit(failure).Phase)
	w.start()
	assert.Equal(t, agui.RunFinished, run.finish().ending().Type)
	assert.Equal(t, "Back.", run.text())
	assert.Equal(t, []string{"tool_use", "system", "assistant"}, run.settled().types())
}

func TestAReplacedRunnerThatWakesCannotWrite(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	w := newWorld(t, client.SessionCreate{}, script{Replies: []reply{{Text: "Too late.", Hold: release}}})
	runner := w.start()
	run := w.watch(w.say("work")).until(agui.TextMessageContent)
	require.NoError(t, runner.cmd.Process.Signal(syscall.SIGSTOP))
	close(release)
	_, err := w.server.ControlPlane().RegisterRunner(w.ctx, w.session, client.RunnerCreate{URL: w.config.Listen})
	assert.NoError(t, err) // not require: the runner must be woken whatever happens

	require.NoError(t, runner.cmd.Process.Signal(syscall.SIGCONT))

	assert.Equal(t, runnerspec.ReasonAccessRefused, runner.failure().Reason)
	assert.Empty(t, run.recorded())
	assert.Zero(t, w.status().SettledSeq)
}

func TestTheRecordSurvivesLostAnswersAndExpiringTokens(t *testing.T) {
	t.Parallel()
	server := apitest.Start(t, func(config *handlers.Config) { config.RunnerTokenTTL = 3 * time.Second })
	w := newWorldOn(t, server, client.SessionCreate{}, script{Replies: []reply{{Text: "A", Tools: bash("true")}, {Text: "B"}}})
	target, err := url.Parse(server.InternalURL)
	require.NoError(t, err)
	var writes, follows atomic.Int64
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(res *http.Response) error {
		if strings.HasSuffix(res.Request.URL.Path, "/messages") {
			follows.Add(1)
		} else if res.Request.Method != http.MethodGet && writes.Add(1)%2 == 1 {
			res.StatusCode = http.StatusBadGateway // although the server did the write
		}
		return nil
	}
	lossy := httptest.NewServer(proxy)
	t.Cleanup(lossy.Close)
	w.config.APIURL = lossy.URL
	runner := w.start()
	w.await("the first token expires", func() bool { return follows.Load() > 1 })

	assert.Equal(t, []string{"assistant", "tool_use", "tool_result", "assistant"}, w.ask("work").settled().types())

	require.NoError(t, w.user.DeleteSession(w.ctx, w.session))
	assert.Equal(t, runnerspec.ReasonAccessRefused, runner.failure().Reason)
}
