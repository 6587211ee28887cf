package ambient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/ambient-fleet/ambient/controlplane/local"
	"github.com/ambient-fleet/ambient/internal/claudecode"
)

func (f *controlPlaneFlags) findSandbox(ctx context.Context) (err error) {
	for i, path := range f.sandboxPaths {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("--sandbox-path: %w", err)
		}
		if f.sandboxPaths[i], err = filepath.Abs(path); err != nil {
			return err
		}
	}
	if f.whyNoSandbox = errors.New("--no-sandbox was given"); !f.noSandbox {
		f.local.Sandbox, f.whyNoSandbox = local.FindSandbox(ctx, f.sandboxPaths)
	}
	return nil
}

func (f *controlPlaneFlags) findRunner() error {
	own, err := beside("runnerd")
	if err != nil {
		return err
	}
	if f.local.RunnerPath, err = program(cmp.Or(f.local.RunnerPath, own)); err != nil {
		return fmt.Errorf("%w: keep runnerd beside ambient, or give --runner-path", err)
	}
	return nil
}

func (f *controlPlaneFlags) findClaude(ctx context.Context) (err error) {
	if f.local.ClaudePath == "" {
		f.local.ClaudePath, err = claudecode.Install(ctx, claudecode.Options{Progress: os.Stderr})
		return err
	}
	if f.local.ClaudePath, err = program(f.local.ClaudePath); err != nil {
		return fmt.Errorf("%w: correct --claude-path, or leave it out to have Claude Code installed", err)
	}
	return nil
}

// beside returns the path of another file in this program's directory.
func beside(name string) (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self) // which macOS leaves undone
	}
	return filepath.Join(filepath.Dir(self), name), err
}

// program checks that a file can be run. It never searches PATH.
func program(file string) (string, error) {
	path, err := filepath.Abs(file)
	if err != nil {
		return "", err
	}
	return exec.LookPath(path)
}
