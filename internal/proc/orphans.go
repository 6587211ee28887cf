package proc

import (
	"context"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

// ReapOrphans collects adopted processes as they exit. Left as zombies, they would look alive
// to a script of the agent's that waits for one to end.
//
// Tools run in process sessions of their own. That tells their orphans from the children
// that this process started, whose exit is for os/exec to collect.
func ReapOrphans(ctx context.Context) {
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, unix.SIGCHLD)
	defer signal.Stop(exits)
	own, _ := unix.Getsid(0)
	for {
		select {
		case <-ctx.Done():
			return
		case <-exits:
		}
		for _, pid := range processes() {
			if session, err := unix.Getsid(pid); err == nil && session != own {
				_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil) // does nothing unless it is a child that has exited
			}
		}
	}
}
