package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/internal/claudecode/claudetest"
	"github.com/ambient-fleet/ambient/internal/postgres/pgtest"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel/modeltest"
	"github.com/ambient-fleet/ambient/sdk"
)

// Project is the one that Up creates and makes current. Its policy asks about nothing, with or without a sandbox.
const Project = "shop"

// Platform is a user's machine: a home, a data directory, and a scripted model to reach.
type Platform struct {
	Home, Data string
	Model      *scriptedmodel.Server
	// Environ is what every program gets. Later entries win.
	Environ []string

	// Start sets these.
	Server    *Process
	URL, GRPC string
	Token     string
	API       *sdk.Client

	t testing.TB
}

// New returns a platform on which nothing runs yet. The test fails if it leaves a process behind.
func New(t testing.TB, scripts ...scriptedmodel.Script) *Platform {
	t.Helper()
	claudetest.Path(t)
	// Not t.TempDir, which PostgreSQL's account could not enter when the tests run as root.
	home, err := os.MkdirTemp("", "ambient-e2e-") //nolint:usetesting // see above
	require.NoError(t, err)
	require.NoError(t, os.Chmod(home, 0o711))
	model, url := modeltest.Start(t, scripts...)
	p := &Platform{
		t: t, Home: home, Data: filepath.Join(home, "data"), Model: model,
		Environ: Environ(t, home, "ANTHROPIC_API_KEY="+model.Key(), "ANTHROPIC_BASE_URL="+url),
	}
	t.Cleanup(func() {
		assert.Empty(t, ProcessesIn(t, p.Data), "processes were left behind")
		logs, _ := filepath.Glob(filepath.Join(p.Data, "sessions", "*", "runner.log"))
		for _, path := range logs {
			text, _ := os.ReadFile(path)
			if assertNoRace(t, string(text)); t.Failed() {
				t.Logf("%s:\n%.8000s", path, text)
			}
		}
		assert.NoError(t, os.RemoveAll(home))
	})
	return p
}

// Up returns a running platform with a project. Its database is on the tests' shared PostgreSQL,
// so the test's package must call pgtest.Main.
func Up(t testing.TB, scripts ...scriptedmodel.Script) *Platform {
	t.Helper()
	return New(t, scripts...).Up()
}

// Up is the function of that name, for a platform that has been set up further.
func (p *Platform) Up(flags ...string) *Platform {
	p.t.Helper()
	p.Environ = append(p.Environ, "AMBIENT_DATABASE_URL="+pgtest.URL(p.t))
	return p.UpEmbedded(flags...)
}

// UpEmbedded is Up with a PostgreSQL of the platform's own, which takes longer.
func (p *Platform) UpEmbedded(flags ...string) *Platform {
	p.t.Helper()
	p.Start(flags...)
	p.Ctl("create", "project", Project, "--approval-policy", "false").Succeed()
	p.Ctl("project", Project).Succeed()
	return p
}

// Start runs ambient up, and waits until it says that it is.
func (p *Platform) Start(flags ...string) {
	p.t.Helper()
	p.Server = p.Ambient("up", slices.Concat([]string{"--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0"}, flags)...)
	addresses := p.Server.Await(`API +(\S+)\n +gRPC +(\S+)\n`)
	token, err := os.ReadFile(filepath.Join(p.Data, "admin.token"))
	require.NoError(p.t, err)
	p.URL, p.GRPC, p.Token = addresses[1], addresses[2], strings.TrimSpace(string(token))
	p.API, err = sdk.New(sdk.Config{URL: p.URL, Token: sdk.StaticToken(p.Token)})
	require.NoError(p.t, err)
	p.t.Cleanup(p.API.Close)
}

// SameAddresses returns the flags with which another server listens where the last one did.
func (p *Platform) SameAddresses() []string {
	return []string{"--listen", strings.TrimPrefix(p.URL, "http://"), "--grpc-listen", p.GRPC}
}

// DatabaseURL returns where the platform's database is.
func (p *Platform) DatabaseURL() string {
	p.t.Helper()
	for _, variable := range slices.Backward(p.Environ) {
		if url, given := strings.CutPrefix(variable, "AMBIENT_DATABASE_URL="); given {
			return url
		}
	}
	url, err := os.ReadFile(filepath.Join(p.Data, "postgres.url"))
	require.NoError(p.t, err)
	return string(url)
}

// SQL changes the database behind the server's back, for data that would take long to make.
func (p *Platform) SQL(statement string, args ...any) {
	p.t.Helper()
	conn, err := pgx.Connect(p.t.Context(), p.DatabaseURL())
	require.NoError(p.t, err)
	defer conn.Close(p.t.Context())
	_, err = conn.Exec(p.t.Context(), statement, args...)
	require.NoError(p.t, err)
}

// Serve runs ambient serve in place of a server that has ended.
func (p *Platform) Serve() {
	p.t.Helper()
	p.Server = p.Ambient("serve", p.SameAddresses()...)
	p.Server.Await("serving")
}

// Ambient starts one of ambient's commands on the data directory.
func (p *Platform) Ambient(command string, args ...string) *Process {
	p.t.Helper()
	return Start(p.t, p.Environ, "", Program(p.t, "ambient"), slices.Concat([]string{command, "--data-dir", p.Data}, args)...)
}

// Ctl starts acpctl.
func (p *Platform) Ctl(args ...string) *Process { return p.CtlWith("", args...) }

// CtlWith starts acpctl with something to read.
func (p *Platform) CtlWith(stdin string, args ...string) *Process {
	p.t.Helper()
	return Start(p.t, p.Environ, stdin, Program(p.t, "acpctl"), args...)
}

// StartAgent creates an agent, starts it on a task, and returns its session's id.
func (p *Platform) StartAgent(name, task string, flags ...string) string {
	p.t.Helper()
	p.Ctl(slices.Concat([]string{"create", "agent", name}, flags)...).Succeed()
	return strings.TrimSpace(p.Ctl("start", name, "--prompt", task, "-o", "name").Succeed())
}

// Git runs git in a directory, and returns its output.
func (p *Platform) Git(dir string, args ...string) string {
	p.t.Helper()
	options := []string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@localhost"}
	return Start(p.t, p.Environ, "", "git", slices.Concat(options, args)...).Succeed()
}

// DemoRepository makes a git repository with the demo's failing test, and returns its URL.
func (p *Platform) DemoRepository() string {
	p.t.Helper()
	dir := filepath.Join(p.Home, "repo")
	require.NoError(p.t, os.CopyFS(dir, os.DirFS(filepath.Join(Root(), "examples", "demo", "repo"))))
	p.Git(dir, "init", "-q")
	p.Git(dir, "add", ".")
	p.Git(dir, "commit", "-qm", "Add slug")
	return "file://" + dir
}

// DemoScripts returns the model's side of the demo, which answers DemoTask.
func DemoScripts(t testing.TB) []scriptedmodel.Script {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(Root(), "examples", "demo", "script.yaml"))
	require.NoError(t, err)
	scripts, err := scriptedmodel.Load(data)
	require.NoError(t, err)
	return scripts
}

// DemoTask is what the demo asks of its agent.
const DemoTask = "Make the test pass, and commit the fix."
