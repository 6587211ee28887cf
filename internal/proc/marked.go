package proc

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"syscall"
	"time"
)

// KillMarked ends each process that was started with the given NAME=value in its environment, and
// returns once none is left. It finds what a parent that was killed left behind. They get grace to end by themselves.
func KillMarked(ctx context.Context, variable string, grace time.Duration) error {
	signal, began := syscall.SIGTERM, time.Now()
	for first := true; ; first = false {
		found := marked(variable)
		if len(found) == 0 {
			return nil
		}
		if time.Since(began) > grace {
			signal = syscall.SIGKILL
		}
		for _, process := range found {
			if first || signal == syscall.SIGKILL {
				_ = process.Signal(signal) // it may just have ended
			}
			_ = process.Release()
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%d processes are still running: %w", len(found), ctx.Err())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func marked(variable string) (found []*os.Process) {
	hasMark := func(pid int) bool {
		return bytes.Contains(append([]byte{0}, environOf(pid)...), []byte("\x00"+variable+"\x00"))
	}
	for _, pid := range processes() {
		if !hasMark(pid) {
			continue
		}
		// On Linux the handle stays with one process, so looking again rules out a pid that was reused.
		if process, err := os.FindProcess(pid); err == nil && hasMark(pid) {
			found = append(found, process)
		}
	}
	return found
}
