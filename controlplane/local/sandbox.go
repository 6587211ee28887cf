package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/gitsource"
)

// system is what a confined runner sees of the machine, read-only.
var system = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix", "/run/current-system", "/run/systemd/resolve"}

// Sandbox confines runners with bubblewrap. They keep the machine's network.
type Sandbox struct {
	program string
	shared  []string
}

// FindSandbox returns a sandbox that shows runners the system and the given paths, or says why there is none.
func FindSandbox(ctx context.Context, shared []string) (*Sandbox, error) {
	program, err := exec.LookPath("bwrap")
	if runtime.GOOS != "linux" {
		return nil, errors.New("only Linux has one")
	} else if err != nil {
		return nil, errors.New("bubblewrap is not installed")
	}
	s := &Sandbox{program: program, shared: shared}
	if output, err := exec.CommandContext(ctx, program, append(s.base(), "/bin/sh", "-c", ":")...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("bubblewrap does not work here (%s)", bytes.TrimSpace(output))
	}
	return s, nil
}

// base makes the runner the first process of its namespace, so that nothing of the agent's outlives it.
func (s *Sandbox) base() []string {
	args := []string{"--unshare-all", "--share-net", "--unshare-user", "--as-pid-1", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"}
	// On WSL, and with some network managers, this is a link that leads out of the system's directories.
	if resolver, err := filepath.EvalSymlinks("/etc/resolv.conf"); err == nil && !inSystem(resolver) {
		args = append(args, bind("--ro-bind-try", resolver)...)
	}
	return append(args, bind("--ro-bind-try", system...)...)
}

func bind(how string, paths ...string) (args []string) {
	for _, path := range paths {
		args = append(args, how, path, path)
	}
	return args
}

// confine returns the command line that runs a session's runner in the sandbox. It writes the runner's pid to descriptor 3.
func (b *Backend) confine(session *client.Session, dir sessionDir, runner ...string) []string {
	c := &b.config
	args := append([]string{c.Sandbox.program, "--info-fd", "3", "--chdir", string(dir)}, c.Sandbox.base()...)
	if c.Tied {
		args = append(args, "--die-with-parent")
	}
	if home, err := os.UserHomeDir(); err == nil && inSystem(home) {
		args = append(args, "--tmpfs", home)
	}
	api := strings.TrimPrefix(c.APIURL, "unix://")
	if !filepath.IsAbs(api) || within(api, c.SocketDir) {
		api = c.SocketDir // the directory, since a server that restarts makes its socket anew
	}
	return slices.Concat(args,
		bind("--ro-bind-try", slices.Concat(c.Sandbox.shared, repositoriesOf(session, c.DataDir))...),
		[]string{"--tmpfs", c.DataDir}, // whatever of the above holds it
		bind("--ro-bind", c.RunnerPath, c.ClaudePath, c.SocketDir, api),
		[]string{"--tmpfs", b.sockets("")},
		bind("--ro-bind", b.sockets(session.ID)),
		// The workspace and the state share a mount, since files are renamed between them.
		bind("--bind", b.sockets(session.ID, "own"), string(dir)),
		[]string{"--ro-bind", os.DevNull, dir.log(), "--tmpfs", dir.runner("")},
		bind("--bind", dir.inside("")),
		runner)
}

func inSystem(path string) bool {
	return slices.ContainsFunc(system, func(dir string) bool { return within(path, dir) })
}

func within(path, dir string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rest)
}

// repositoriesOf returns the git directories on this machine that a session is to clone. The files beside them stay hidden.
func repositoriesOf(session *client.Session, dataDir string) (dirs []string) {
	repos, _ := gitsource.Repos(session.Repos) // the runner explains what is wrong with these
	workflow, _ := gitsource.ParseWorkflow(session.WorkflowID)
	for _, repo := range append(repos, gitsource.Repo{URL: session.RepoURL}, gitsource.Repo{URL: workflow.URL}) {
		path := strings.TrimPrefix(strings.TrimSpace(repo.URL), "file://")
		for _, dir := range []string{filepath.Join(path, ".git"), path, path + ".git"} {
			if _, err := os.Stat(filepath.Join(dir, "objects", "pack")); err == nil && filepath.IsAbs(dir) && !isLink(dir) && !leadsInto(dir, dataDir) {
				dirs = append(dirs, filepath.Clean(dir))
				break
			}
		}
	}
	return dirs
}

func leadsInto(path, dir string) bool {
	target, err := filepath.EvalSymlinks(path)
	return err != nil || within(target, dir)
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
