package cli_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/ambient-fleet/ambient/cli"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/internal/apitest"
	"github.com/ambient-fleet/ambient/internal/postgres/pgtest"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// TestMain lets the test binary be acpctl when it is called by that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "acpctl" {
		os.Exit(cli.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	pgtest.Main(m)
}

// world is a server, and an acpctl that calls it as alice. A test plays the control plane and the runners.
type world struct {
	*apitest.Server
	t       *testing.T
	home    string
	env     []string
	runners map[string]*sdk.Client
}

// withOAuth gives the server an application at a provider that no test goes on to call.
func withOAuth(config *handlers.Config) {
	app := oauth2.Config{ClientID: "ambient", Endpoint: oauth2.Endpoint{AuthURL: "https://git.example.com/authorize"}}
	config.OAuth = map[string]handlers.OAuthApp{"github": {Config: app}}
}

func newWorld(t *testing.T, options ...apitest.Option) *world {
	t.Helper()
	w := &world{Server: apitest.Start(t, append(options, withOAuth)...), t: t, home: t.TempDir(), runners: map[string]*sdk.Client{}}
	self, err := os.Executable()
	require.NoError(t, err)
	require.NoError(t, os.Symlink(self, filepath.Join(w.home, "acpctl")))
	w.env = []string{"HOME=" + w.home, "PATH=" + w.home, "AMBIENT_API_URL=" + w.URL, "AMBIENT_TOKEN=" + w.Token("alice")}
	return w
}

func (w *world) runner(session string) *sdk.Client {
	if w.runners[session] == nil {
		w.runners[session] = w.Runner(session)
	}
	return w.runners[session]
}

func (w *world) setPhase(session string, phase client.Phase, reason, message string) error {
	status := client.SessionStatusPatch{Phase: &phase, Conditions: wire.Ready(phase == client.PhaseRunning, reason, message)}
	_, err := w.ControlPlane().UpdateSessionStatus(w.t.Context(), session, nil, status)
	return err
}

func (w *world) record(session string, replyTo int64, eventType, payload string) error {
	_, err := w.runner(session).RecordSessionMessage(w.t.Context(), session, nil,
		client.RecordCreate{EventType: eventType, Payload: payload, ReplyTo: replyTo})
	return err
}

func (w *world) settle(session string, seq int64) error {
	return w.runner(session).ReportSessionProgress(w.t.Context(), session, client.Progress{SettledSeq: seq})
}

func TestScripts(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
			t.Cleanup(hangsUp.Close)
			testscript.Run(t, testscript.Params{
				Files: []string{file},
				Cmds:  w.commands(),
				Setup: func(env *testscript.Env) error {
					env.Vars = append(env.Vars, w.env...)
					env.Vars = append(env.Vars, "SERVER="+w.URL, "HANGS_UP="+hangsUp.URL, "ALICE="+w.Token("alice"), "BOB="+w.Token("bob"),
						"ADMIN="+w.Token(apitest.AdminName))
					return nil
				},
			})
		})
	}
}

func (w *world) commands() map[string]func(*testscript.TestScript, bool, []string) {
	number := func(ts *testscript.TestScript, word string) int64 {
		n, err := strconv.ParseInt(word, 10, 64)
		ts.Check(err)
		return n
	}
	return map[string]func(*testscript.TestScript, bool, []string){
		// exits CODE PROGRAM ARGS...
		"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			err := ts.Exec(args[1], args[2:]...)
			if exit, ok := errors.AsType[*exec.ExitError](err); !ok || int64(exit.ExitCode()) != number(ts, args[0]) {
				ts.Fatalf("want exit status %s, got %v", args[0], err)
			}
		},
		// capture VARIABLE keeps the last command's output.
		"capture": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
		},
		// pick VARIABLE PATTERN keeps the first group of a match in the last command's output.
		"pick": func(ts *testscript.TestScript, _ bool, args []string) {
			match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
			if match == nil {
				ts.Fatalf("no match for %s", args[1])
			}
			ts.Setenv(args[0], match[1])
		},
		// phase SESSION PHASE REASON MESSAGE
		"phase": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Check(w.setPhase(args[0], client.Phase(args[1]), args[2], args[3]))
		},
		// record SESSION REPLY_TO TYPE PAYLOAD
		"record": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Check(w.record(args[0], number(ts, args[1]), args[2], args[3]))
		},
		// settle SESSION SEQ
		"settle": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Check(w.settle(args[0], number(ts, args[1])))
		},
	}
}
