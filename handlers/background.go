package handlers

import (
	"context"
	"time"
)

// every does some work at intervals, and when it is prompted, until ctx ends.
func (s *Server) every(ctx context.Context, interval time.Duration, prompt <-chan struct{}, purpose string, work func() error) {
	for tick := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		case <-prompt:
		}
		s.noteFailure(ctx, purpose, work())
	}
}

func (s *Server) noteFailure(ctx context.Context, purpose string, err error) {
	if err != nil && ctx.Err() == nil {
		s.Log.WarnContext(ctx, "could not "+purpose+", and will try again", "error", err)
	}
}

func prompt(worker chan<- struct{}) {
	select {
	case worker <- struct{}{}:
	default:
	}
}

func pause(ctx context.Context, wait time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
}
