package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// DieWithParent arranges for the child started with attr to receive sig when
// this process ends, even by SIGKILL.
//
// The kernel watches the starting thread, not the process. Go ends a thread
// only when a goroutine exits while locked to it, so do not start the child
// from such a goroutine.
func DieWithParent(attr *syscall.SysProcAttr, sig syscall.Signal) {
	attr.Pdeathsig = sig
}

// AdoptOrphans makes this process the new parent of any descendant whose own
// parent exits, so that one which detaches itself stays within reach of
// [KillDescendants]. An adopted process that exits is a zombie until then.
func AdoptOrphans() error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("become a subreaper: %w", err)
	}
	return nil
}

// KillDescendants kills and reaps every descendant of this process, and returns
// once none is left or ctx ends. It needs an earlier call of [AdoptOrphans].
//
// It also reaps children started with os/exec, whose Wait then fails, so call
// it last.
func KillDescendants(ctx context.Context) error {
	// Only children are signalled: their ids cannot be reused until we reap
	// them. Each generation is adopted as the one above it dies.
	for {
		pids := slices.DeleteFunc(processes(), func(pid int) bool { return parentOf(pid) != os.Getpid() })
		for _, pid := range pids {
			// One that we may not kill is reported when ctx ends.
			_ = unix.Kill(pid, unix.SIGKILL)
		}
		if reapExited() {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("processes %v are still running: %w", pids, ctx.Err())
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// reapExited collects the children that have exited, and reports whether that
// was all of them. Unlike a walk of /proc, the answer cannot miss a fork.
func reapExited() (all bool) {
	for {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
		if pid <= 0 {
			return errors.Is(err, unix.ECHILD)
		}
	}
}

// parentOf returns the id of a process's parent, or 0 if the process is gone.
func parentOf(pid int) int {
	stat, err := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "stat"))
	if err != nil {
		return 0
	}
	// The line is "pid (name) state ppid ...", and the name may hold anything.
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	var state string
	var parent int
	if _, err := fmt.Sscan(string(afterName), &state, &parent); err != nil {
		return 0
	}
	return parent
}
