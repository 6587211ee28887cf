// Package claude bridges to Claude Code: one long-lived process that speaks stream-json.
package claude

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ambient-fleet/ambient/internal/proc"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd/agent"
	"github.com/ambient-fleet/ambient/runnerd/tail"
)

// stopGrace is how long Claude Code has to stop its tools and save its transcript.
const stopGrace = 2 * time.Second

// Process is a running Claude Code. It implements [agent.Bridge].
type Process struct {
	transcript transcript
	resumed    bool
	tempDir    string
	tasks      taskList
	asked      sync.Map // of request ids to the channels that await their answers
	gate       agent.Gate
	reviews    sync.Map // of request ids to what cancels their reviews
	beatsLeft  atomic.Int32

	input   chan any
	events  chan agent.Event
	closing <-chan struct{}
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Start launches Claude Code, which resumes the conversation if it has begun.
// The process runs until Close, even if ctx ends.
func Start(ctx context.Context, config Config) (*Process, error) {
	for _, dir := range []string{config.Home(), config.configDir(), config.tempDir()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(config.writeInstructions(), config.writeMCPServers()); err != nil {
		return nil, err
	}
	transcript := transcript{configDir: config.configDir(), id: config.ConversationID}
	resumed, err := transcript.prepare()
	if err != nil {
		return nil, fmt.Errorf("read Claude Code's transcript: %w", err)
	}

	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	cmd := command(ctx, config, resumed)
	stdout, output := io.Pipe()
	stderr := tail.Buffer{Size: 2 << 10}
	cmd.Stdout, cmd.Stderr = output, &stderr
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stop()
		return nil, &runnerspec.Failure{
			Reason:  runnerspec.ReasonAgentNotStarted,
			Message: fmt.Sprintf("Claude Code could not be started: %v. Check that it is installed there, then start the session again.", err),
		}
	}
	slog.InfoContext(ctx, "started Claude Code", "pid", cmd.Process.Pid, "resumed", resumed)

	p := &Process{
		transcript: transcript, resumed: resumed, tempDir: config.tempDir(), gate: config.Gate,
		input: make(chan any, 64), events: make(chan agent.Event, 64),
		closing: ctx.Done(), stop: stop,
	}
	p.beatsLeft.Store(startingBeats)
	p.send(askAlways())
	p.workers.Go(p.watchPulse)
	p.workers.Go(func() { p.write(stdin) })
	p.workers.Go(func() {
		_ = cmd.Wait() // ProcessState tells how it ended
		_ = output.Close()
	})
	p.workers.Go(func() {
		p.read(ctx, stdout)
		p.emit(agent.Failed{Failure: exited(cmd.ProcessState, stderr.String())})
	})
	return p, nil
}

func command(ctx context.Context, config Config, resume bool) *exec.Cmd {
	cmd := exec.CommandContext(ctx, config.Path, config.args(resume)...) //nolint:gosec // The operator chose the path.
	cmd.Dir, cmd.Env = config.Workspace, config.environ()
	// SIGTERM, because only Claude Code knows its tools' processes. In a group of its own it is
	// still there to stop them after a signal to ours.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	proc.DieWithParent(cmd.SysProcAttr, syscall.SIGTERM)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopGrace
	return cmd
}

// Resumed reports whether the process found an earlier conversation.
func (p *Process) Resumed() bool { return p.resumed }

// ConversationID implements [agent.Bridge].
func (p *Process) ConversationID() string { return p.transcript.id }

// Holds implements [agent.Bridge].
func (p *Process) Holds(inputID string) (bool, error) { return p.transcript.holds(inputID) }

// Send implements [agent.Bridge].
func (p *Process) Send(input agent.Input) { p.send(userLine(input)) }

// Events implements [agent.Bridge].
func (p *Process) Events() <-chan agent.Event { return p.events }

// Close implements [agent.Bridge].
func (p *Process) Close() {
	p.stop()
	p.workers.Wait()
}

func (p *Process) send(line any) {
	select {
	case p.input <- line:
	case <-p.closing:
	}
}

func (p *Process) emit(event agent.Event) {
	select {
	case p.events <- event:
	case <-p.closing:
	}
}

func (p *Process) write(stdin io.Writer) {
	encoder := json.NewEncoder(stdin)
	for {
		select {
		case line := <-p.input:
			_ = encoder.Encode(line) // fails only once the process has exited, which is reported
		case <-p.closing:
			return
		}
	}
}

// read returns once the process has exited. A line may be of any length.
func (p *Process) read(ctx context.Context, stdout io.Reader) {
	translator := translator{emit: p.emit}
	for lines := bufio.NewReaderSize(stdout, 64<<10); ; {
		data, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		p.beatsLeft.Store(frozenBeats)
		switch line, err := parseLine(data); {
		case err != nil:
			slog.WarnContext(ctx, "skipped a line of Claude Code's output", "bytes", len(data), "error", err)
		case line.Type == "control_request":
			p.answer(ctx, line)
		case line.Type == "control_cancel_request":
			p.withdraw(line.RequestID)
		case line.Type == "control_response":
			p.answered(line.Response)
		default:
			if event := p.tasks.note(line); event != nil {
				p.emit(event)
			}
			translator.translate(line)
		}
	}
}

func exited(state *os.ProcessState, stderr string) *runnerspec.Failure {
	return &runnerspec.Failure{
		Reason: runnerspec.ReasonAgentExited, Crashed: true,
		Message: fmt.Sprintf("Claude Code ended unexpectedly (%v). Its last error output: %s.", state, cmp.Or(strings.TrimSpace(stderr), "none")),
	}
}
