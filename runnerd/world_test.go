package runnerd_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/apitest"
	"github.com/ambient-fleet/ambient/internal/claudecode/claudetest"
	"github.com/ambient-fleet/ambient/internal/postgres/pgtest"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel/modeltest"
	"github.com/ambient-fleet/ambient/internal/socket"
	"github.com/ambient-fleet/ambient/sdk"
)

// patience bounds a whole test, so that a hang fails it on a machine of any speed.
const patience = 3 * time.Minute

// binary is the built runnerd.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "runnerd-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "runnerd")
	if output, err := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-o", binary, "../cmd/runnerd").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("build runnerd: %v\n%s", err, output))
	}
	pgtest.Main(m)
}

type (
	script = scriptedmodel.Script
	reply  = scriptedmodel.Reply
)

func says(when, text string) script { return script{When: when, Replies: []reply{{Text: text}}} }

func bash(command string) []scriptedmodel.ToolCall {
	return []scriptedmodel.ToolCall{{Name: "Bash", Input: map[string]any{"command": command}}}
}

// world is one session on a real API server, with a scripted model. It plays the control plane.
type world struct {
	t       *testing.T
	ctx     context.Context
	server  *apitest.Server
	user    *sdk.Client
	model   *scriptedmodel.Server
	session string
	config  runnerspec.Config  // of the next runner
	gateway runnerspec.Sidecar // beside it
	runner  atomic.Pointer[client.Runner]
}

func newWorld(t *testing.T, session client.SessionCreate, scripts ...script) *world {
	t.Helper()
	return newWorldOn(t, apitest.Start(t), session, scripts...)
}

func newWorldOn(t *testing.T, server *apitest.Server, session client.SessionCreate, scripts ...script) *world {
	t.Helper()
	claude := claudetest.Path(t)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	w := &world{t: t, ctx: ctx, server: server, user: server.Client("ada")}

	project, err := w.user.CreateProject(ctx, client.ProjectCreate{Name: "shop"})
	require.NoError(t, err)
	session.Name, session.ProjectID = "work", project.ID
	created, err := w.user.CreateSession(ctx, nil, session)
	require.NoError(t, err)
	w.session = created.ID

	dir, err := os.MkdirTemp("", "runner-") //nolint:usetesting // t.TempDir may be too long for a socket.
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	model, modelURL := modeltest.Start(t, scripts...)
	w.model = model
	w.config = runnerspec.Config{
		Link: runnerspec.Link{
			SessionID: w.session, APIURL: server.InternalURL, BootstrapFile: filepath.Join(dir, "bootstrap"), Listen: socket.Unix(filepath.Join(dir, "runner.sock")),
		},
		ClaudePath: claude, TerminationFile: filepath.Join(dir, "termination"), Workspace: filepath.Join(dir, "workspace"), StateDir: filepath.Join(dir, "state"),
	}
	w.serveTokens()
	w.gateway = runnerspec.Sidecar{Link: w.config.Link, Role: runnerspec.RoleModel, ModelKey: model.Key(), ModelBaseURL: modelURL}
	return w
}

func (w *world) serveTokens() {
	secret, controlPlane := rand.Text(), w.server.ControlPlane()
	require.NoError(w.t, os.WriteFile(w.config.BootstrapFile, []byte(secret+"\n"), 0o600))
	tokens := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Path != runnerspec.TokenPath || r.Header.Get("Authorization") != "Bearer "+secret {
			out.WriteHeader(http.StatusUnauthorized)
			return
		}
		asker := *w.runner.Load()
		asker.Gateway = r.FormValue(runnerspec.RoleParameter) == runnerspec.RoleModel
		token, err := controlPlane.IssueRunnerToken(r.Context(), w.session, asker)
		if err != nil {
			out.WriteHeader(http.StatusForbidden)
			return
		}
		_ = json.NewEncoder(out).Encode(token)
	}))
	w.t.Cleanup(tokens.Close)
	w.config.TokenURL = tokens.URL + runnerspec.TokenPath
}

func (w *world) setPhase(phase client.Phase) {
	w.t.Helper()
	_, err := w.server.ControlPlane().UpdateSessionStatus(w.ctx, w.session, nil, client.SessionStatusPatch{Phase: &phase})
	require.NoError(w.t, err)
}

func (w *world) await(what string, condition func() bool) {
	w.t.Helper()
	for !condition() {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-w.ctx.Done():
			require.FailNow(w.t, "gave up waiting until "+what)
		}
	}
}

func (w *world) lastRequest() scriptedmodel.Request {
	w.t.Helper()
	requests := w.model.Requests()
	require.NotEmpty(w.t, requests)
	return requests[len(requests)-1]
}

// process is a running runnerd.
type process struct {
	*world

	cmd    *exec.Cmd
	log    string // a file, which unlike a pipe does not make Wait wait for descendants
	exited chan struct{}
}

// launch starts a runner in place of any earlier one.
func (w *world) launch() *process {
	t := w.t
	t.Helper()
	runner, err := w.server.ControlPlane().RegisterRunner(w.ctx, w.session, client.RunnerCreate{URL: w.config.Listen})
	require.NoError(t, err)
	w.runner.Store(&runner)
	log, err := os.CreateTemp(t.TempDir(), "log")
	require.NoError(t, err)
	defer log.Close()

	w.launchGateway(log)
	cmd := exec.CommandContext(w.ctx, binary)
	cmd.Env, cmd.Stderr = append(w.config.Environ(), "PATH="+os.Getenv("PATH")), log
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 30*time.Second
	require.NoError(t, cmd.Start())
	p := &process{world: w, cmd: cmd, log: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // ProcessState tells how it ended
		close(p.exited)
	}()
	t.Cleanup(func() {
		<-p.exited
		logged := readFile(t, p.log)
		assert.NotContains(t, logged, w.gateway.ModelKey)
		assert.NotContains(t, logged, "DATA RACE")
		if t.Failed() {
			t.Log(logged)
		}
	})
	return p
}

// launchGateway starts the gateway that the next runner will use. It ends with the test.
func (w *world) launchGateway(log *os.File) {
	w.t.Helper()
	w.gateway.Listen = w.config.Listen + "." + rand.Text()[:8]
	w.config.Sidecars = map[string]string{runnerspec.RoleModel: w.gateway.Listen}
	cmd := exec.CommandContext(w.ctx, binary, runnerspec.SidecarCommand)
	cmd.Env, cmd.Stderr = w.gateway.Environ(), log
	require.NoError(w.t, cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Wait() })
}

// start launches a runner, and marks the session Running once it is ready.
func (w *world) start() *process {
	w.t.Helper()
	p := w.launch()
	w.await("the runner is ready", func() bool {
		select {
		case <-p.exited:
			require.FailNow(w.t, "the runner has exited")
		default:
		}
		return p.get(runnerspec.ReadyPath, "") == http.StatusOK
	})
	w.setPhase(client.PhaseRunning)
	return p
}

// get returns the status with which the runner itself answers, or zero.
func (p *process) get(path, token string) int {
	runner := p.server.Dial(p.config.Listen, token)
	req, err := http.NewRequestWithContext(p.ctx, http.MethodGet, runner.BaseURL()+path, nil)
	require.NoError(p.t, err)
	res, err := runner.Do(req)
	if err != nil {
		return sdk.Status(err)
	}
	defer res.Body.Close()
	return res.StatusCode
}

func (p *process) exitCode() int {
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) signal(signal os.Signal) (exitCode int) {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
	return p.exitCode()
}

// failure waits for the runner to give up, and returns why it did.
func (p *process) failure() *runnerspec.Failure {
	p.t.Helper()
	require.Equal(p.t, 1, p.exitCode())
	failure := runnerspec.ReadFailure(p.config.TerminationFile)
	require.NotNil(p.t, failure)
	return failure
}

// reportExit tells the server that the runner has ended, and returns what it makes of that.
func (w *world) reportExit(failure *runnerspec.Failure) client.Session {
	w.t.Helper()
	session, err := w.server.ControlPlane().ReportRunnerExit(w.ctx, w.session, client.RunnerExit{
		RunnerID: w.runner.Load().RunnerID, Reason: failure.Reason, Message: failure.Message, Crashed: failure.Crashed,
	})
	require.NoError(w.t, err)
	return session
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}
