// Package runnerd runs the agent of one session: it prepares the workspace, gives the agent each
// user message in turn, streams what it does, and writes the durable record.
package runnerd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/ambient-fleet/ambient/internal/proc"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd/redact"
	"github.com/ambient-fleet/ambient/runnerd/tail"
	"github.com/ambient-fleet/ambient/sdk/record"
)

const (
	defaultSearchPath = "/usr/local/bin:/usr/bin:/bin"
	keptLog           = 256 << 10
)

// Main is the whole of the runnerd process, and returns its exit code.
// It takes over the process's signals, logger and children.
func Main() int {
	config, err := runnerspec.FromEnv(os.Getenv)
	secrets := redact.New()
	log := &tail.Buffer{Size: keptLog}
	slog.SetDefault(secrets.Logger(io.MultiWriter(log, os.Stderr)).With("session", config.SessionID))
	if err == nil {
		err = supervise(config, secrets, log)
	}
	if err == nil {
		slog.Info("stopped")
		return 0
	}

	failure := asFailure(err)
	failure.Message = record.NewNotice(failure.Reason, secrets.Hide(failure.Message)).Message
	slog.Error(failure.Message, "reason", failure.Reason)
	if config.TerminationFile != "" {
		if err := failure.Write(config.TerminationFile); err != nil {
			slog.Error("could not write the termination file", "error", err)
		}
	}
	return 1
}

// supervise runs the session until a signal or a failure, and leaves no process behind.
func supervise(config runnerspec.Config, secrets *redact.Secrets, log *tail.Buffer) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	// Whoever reads the log may go away first. Ignoring the signal instead would pass on to the agent's tools.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if os.Getenv("PATH") == "" {
		if err := os.Setenv("PATH", defaultSearchPath); err != nil {
			return err
		}
	}

	if err := proc.AdoptOrphans(); err != nil {
		return err
	}
	go proc.ReapOrphans(ctx)
	lock, err := lockState(ctx, config.StateDir)
	if err == nil {
		defer lock.Close()
		defer killDescendants()
		err = run(ctx, config, secrets, log)
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func killDescendants() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if err := proc.KillDescendants(ctx); err != nil {
		slog.Error("could not stop all of the agent's processes", "error", err)
	}
}

func asFailure(err error) *runnerspec.Failure {
	if failure, ok := errors.AsType[*runnerspec.Failure](err); ok {
		return failure
	}
	return &runnerspec.Failure{
		Reason:  runnerspec.ReasonRunnerFailed,
		Message: fmt.Sprintf("The runner failed: %v. Start the session again once that is put right.", err),
	}
}
