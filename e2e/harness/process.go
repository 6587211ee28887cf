package harness

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/internal/proc"
)

// Patience bounds every wait. It is far more than any needs, even on a busy machine.
const Patience = 2 * time.Minute

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for poll := time.Tick(20 * time.Millisecond); !condition(); <-poll {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

// Output collects what a process writes, and can be read meanwhile.
type Output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Process is a program that a test started. It is ended with the test.
type Process struct {
	Stdout, Stderr Output

	t    testing.TB
	cmd  *exec.Cmd
	done chan struct{}
}

// Start starts a program with exactly the given environment.
func Start(t testing.TB, environ []string, stdin string, program string, args ...string) *Process {
	t.Helper()
	p := newProcess(t, environ, program, args)
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = strings.NewReader(stdin), &p.Stdout, &p.Stderr
	return p.start()
}

func newProcess(t testing.TB, environ []string, program string, args []string) *Process {
	t.Helper()
	p := &Process{t: t, cmd: exec.CommandContext(context.WithoutCancel(t.Context()), program, args...), done: make(chan struct{})}
	p.cmd.Env = environ
	return p
}

func (p *Process) start() *Process {
	t := p.t
	t.Helper()
	p.cmd.SysProcAttr, p.cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	proc.DieWithParent(p.cmd.SysProcAttr, syscall.SIGTERM)
	require.NoError(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // its state says the same
		close(p.done)
	}()
	t.Cleanup(func() {
		if !p.Exited() {
			p.Stop(syscall.SIGTERM)
		}
		assertNoRace(t, p.Stderr.String())
		if t.Failed() {
			t.Logf("%.200s:\n%.4000s\n%.8000s", p.cmd, &p.Stdout, &p.Stderr)
		}
	})
	return p
}

// assertNoRace looks for the report of a program that was built with the race detector.
func assertNoRace(t testing.TB, log string) {
	t.Helper()
	if _, report, found := strings.Cut(log, "WARNING: DATA RACE"); found {
		t.Errorf("a data race:%.8000s", report)
	}
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait returns the process's exit code.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		_ = p.cmd.Process.Kill()
		require.Fail(p.t, "a process did not end", "%.200s", p.cmd)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Stop signals the process's group, as a terminal does, and returns its exit code.
func (p *Process) Stop(signal syscall.Signal) int {
	p.t.Helper()
	_ = syscall.Kill(-p.PID(), signal) // it may just have ended
	return p.Wait()
}

// Succeed waits for exit code 0, and returns the standard output.
func (p *Process) Succeed() string {
	p.t.Helper()
	require.Zero(p.t, p.Wait(), "%.200s: %.2000s", p.cmd, &p.Stderr)
	return p.Stdout.String()
}

// Await waits until the process has printed a match, and returns that with its groups.
func (p *Process) Await(pattern string) (match []string) {
	p.t.Helper()
	re := regexp.MustCompile(pattern)
	Eventually(p.t, "it prints "+pattern, func() bool {
		exited := p.Exited()
		match = re.FindStringSubmatch(p.Stdout.String() + p.Stderr.String())
		require.False(p.t, match == nil && exited, "%.200s ended without printing %s", p.cmd, pattern)
		return match != nil
	})
	return match
}

// ProcessesIn returns the command line, by id, of each process whose working directory is in dir.
// Runners, agents, their tools and PostgreSQL all work in the data directory.
func ProcessesIn(t testing.TB, dir string) map[int]string {
	t.Helper()
	entries, err := os.ReadDir("/proc")
	require.NoError(t, err)
	found := map[int]string{}
	for _, entry := range entries {
		cwd, _ := os.Readlink(filepath.Join("/proc", entry.Name(), "cwd"))
		if pid, err := strconv.Atoi(entry.Name()); err == nil && strings.HasPrefix(cwd, dir+"/") {
			found[pid] = proc.CommandLine(context.WithoutCancel(t.Context()), pid)
		}
	}
	return found
}
