package local

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/ambient-fleet/ambient/controlplane"
	"github.com/ambient-fleet/ambient/internal/proc"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
)

// runnerRole stands for the runner itself, among the roles of its sidecars.
const runnerRole = ""

// Launch starts the session's sidecars and its runner.
func (b *Backend) Launch(ctx context.Context, launch controlplane.Launch) error {
	id := launch.Session.ID
	dir, err := b.dir(id)
	if err != nil {
		return err
	}
	if refusal := b.config.NoIntegrations(); refusal != "" && len(launch.Sidecars) > 1 {
		return &controlplane.LaunchError{Reason: "NoSandbox", Final: true, Message: fmt.Sprintf("It gets a %s credential, and %s.", launch.Sidecars[1].Role, refusal)}
	}
	n := note{RunnerID: launch.RunnerID, Secrets: map[string]string{}, Credentials: launch.Sidecars.CredentialIDs(), Tied: b.config.Tied, Launched: time.Now()}
	for _, role := range append(slices.Collect(maps.Keys(n.Credentials)), runnerRole) {
		n.Secrets[role] = id + "." + rand.Text()
	}
	if err := errors.Join(dir.killOrphans(ctx), dir.prepare(n.Secrets), os.MkdirAll(b.sockets(id, "own"), 0o700)); err != nil {
		return err
	}
	log, err := os.OpenFile(dir.log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	if n.LogStart, err = log.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	// Only the runner keeps the writing end, so the sidecars see it go even when no control plane runs.
	ended, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ended.Close()
	defer lifeline.Close()

	// The lock keeps their first requests for tokens waiting until they are known.
	b.mu.Lock()
	defer b.mu.Unlock()
	ctx = context.WithoutCancel(ctx)
	for _, sidecar := range launch.Sidecars {
		spec := sidecar.Sidecar
		spec.Link, spec.EndsWithStdin = b.link(id, dir, spec.Role), true
		// A proxy's URL may hold a password, and the agent can read its runner's variables.
		environ := slices.Concat(spec.Environ(), proc.NetworkSettings(), []string{dir.marker()})
		cmd := command(ctx, dir, environ, ended, log, b.config.RunnerPath, runnerspec.SidecarCommand)
		cmd.Dir = dir.runner("") // which the agent cannot write to
		if err := cmd.Start(); err != nil {
			return err
		}
		go cmd.Wait() //nolint:errcheck // The runner reports a sidecar that is gone.
	}
	cmd := b.runnerCommand(ctx, launch, dir, lifeline, log)
	runner, err := b.start(cmd)
	if err != nil {
		return err
	}
	n.PID = runner.Pid
	if err := dir.writeNote(n); err != nil {
		return errors.Join(err, runner.Kill(), cmd.Wait())
	}
	b.runners[id] = b.track(ctx, &process{sessionID: id, dir: dir, note: n, os: runner}, func() string {
		_ = cmd.Wait()    // its state says the same
		_ = runner.Kill() // in case only its sandbox was killed
		return b.ending(cmd.ProcessState)
	})
	return nil
}

// ending says how a runner ended. Bubblewrap reports a signal as a shell does.
func (b *Backend) ending(state *os.ProcessState) string {
	const bySignal = 128
	if code := state.ExitCode(); b.config.Sandbox != nil && code > bySignal {
		return "signal: " + syscall.Signal(code-bySignal).String()
	}
	return state.String()
}

func (b *Backend) link(sessionID string, dir sessionDir, role string) runnerspec.Link {
	return runnerspec.Link{
		SessionID: sessionID, APIURL: b.config.APIURL, TokenURL: b.config.TokenURL, BootstrapFile: dir.bootstrap(role), Listen: b.address(sessionID, role),
	}
}

func (b *Backend) runnerCommand(ctx context.Context, launch controlplane.Launch, dir sessionDir, stdin, log *os.File) *exec.Cmd {
	id := launch.Session.ID
	spec := runnerspec.Config{
		Link: b.link(id, dir, runnerRole), Workspace: dir.workspace(), StateDir: dir.state(), ClaudePath: b.config.ClaudePath, TerminationFile: dir.termination(),
		Unconfined: b.config.Sandbox == nil,
	}
	launch.Sidecars.Describe(&spec, func(role string) string { return b.address(id, role) })
	// The argument lets a later control plane tell this process from another with its pid.
	line := []string{b.config.RunnerPath, launch.RunnerID}
	if b.config.Sandbox != nil {
		line = b.confine(launch.Session, dir, line...)
	}
	cmd := command(ctx, dir, spec.Environ(), stdin, log, line...)
	if b.config.Tied {
		proc.DieWithParent(cmd.SysProcAttr, syscall.SIGTERM)
	}
	return cmd
}

func command(ctx context.Context, dir sessionDir, environ []string, stdin, log *os.File, line ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = string(dir), slices.Concat(environ, []string{"PATH=" + os.Getenv("PATH")}), stdin, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of the terminal's Ctrl-C
	return cmd
}

// start returns the runner itself, since bubblewrap passes no signal on.
func (b *Backend) start(cmd *exec.Cmd) (*os.Process, error) {
	if b.config.Sandbox == nil {
		err := cmd.Start()
		return cmd.Process, err
	}
	report, reporting, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer report.Close()
	cmd.ExtraFiles = []*os.File{reporting}
	if err := errors.Join(cmd.Start(), reporting.Close()); err != nil {
		return nil, err
	}
	var info struct {
		PID int `json:"child-pid"`
	}
	if json.NewDecoder(report).Decode(&info) != nil {
		return cmd.Process, nil // it has failed, and its log says why
	}
	return os.FindProcess(info.PID)
}
