package sidecar

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd/uplink"
)

// meter holds each call to the session's budgets, and reports its usage to the API server through any outage.
type meter struct {
	api     *uplink.Uplink
	reviews uplink.Reviews
	open    sync.WaitGroup // the calls that run, or are not yet reported

	unreported sync.Map // of keys to the usage of calls that are over
}

// admit waits while a budget is used up. The session then loses its runner, and the next one makes the call again.
func (m *meter) admit(ctx context.Context, model string) error {
	verdict := m.reviews.Await(ctx, m.api, func(ctx context.Context, _ bool) (client.Verdict, error) {
		if err := m.report(ctx); err != nil { // so that the verdict counts every call that is over
			return client.Verdict{}, err
		}
		return m.api.ReviewModelCall(ctx, m.api.SessionID, client.PlannedCall{Model: model})
	})
	if verdict.Decision != client.VerdictDecisionAllow {
		return errors.New(verdict.Message)
	}
	return nil
}

// report may run twice at once, since the server counts each key once.
func (m *meter) report(ctx context.Context) error {
	for key, usage := range m.unreported.Range {
		if err := m.api.RecordModelCall(ctx, m.api.SessionID, usage.(client.ModelUsage)); err != nil {
			return err
		}
		m.unreported.Delete(key)
	}
	return nil
}

func (m *meter) begin(model string, requestBytes int) *usageReader {
	m.open.Add(1)
	return &usageReader{usage: client.ModelUsage{Key: rand.Text(), Model: model}, requestBytes: int64(requestBytes)}
}

func (m *meter) end(ctx context.Context, call *usageReader) {
	usage, spent := call.total()
	if !spent && ctx.Err() != nil { // its caller left before the answer began, and the model may have read it all the same
		usage.InputTokens, spent = call.requestBytes/bytesPerToken, true
	}
	if spent {
		m.unreported.Store(usage.Key, usage)
	}
	go func() {
		defer m.open.Done()
		if err := m.api.Call(context.WithoutCancel(ctx), "report a model call", m.report); err != nil {
			slog.ErrorContext(ctx, "a model call is missing from the session's totals", "error", err)
		}
	}()
}

func (m *meter) flush() {
	reported := make(chan struct{})
	go func() {
		m.open.Wait()
		close(reported)
	}()
	select {
	case <-reported:
	case <-time.After(runnerspec.FlushTimeout):
		slog.Error("the last model calls are missing from the session's totals, because the API server did not take them in time")
	}
}
