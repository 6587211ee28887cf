package handlers

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/sdk"
)

// runnerTimeout leaves room for a clone or a large file. A runner that is frozen is replaced sooner.
const runnerTimeout = 10 * time.Minute

func (s *Server) dialRunner(session *db.SessionHeadRow) (*sdk.Client, error) {
	return sdk.New(sdk.Config{URL: session.RunnerURL, Token: sdk.StaticToken(s.Signer.InboundToken(session.RunnerID))})
}

func hasRunner(session *db.SessionHeadRow) bool {
	return session.Phase == string(oas.PhaseRunning) && session.RunnerURL != ""
}

func errNoRunner(phase string) error {
	remedy := "try again once it is Running"
	if !isActive(phase) {
		remedy = "start it with acpctl session start"
	}
	return apierr.Conflict.New("this needs the session's runner, and the session is %s: %s", phase, remedy)
}

// askRunner makes calls to the runner of the call's session, and words their failure for the caller.
func (s *Server) askRunner(ctx context.Context, ask func(context.Context, *sdk.Client) error) error {
	session, err := s.db.SessionHead(ctx, callOf(ctx).found.at.Session)
	if err != nil {
		return err
	}
	if session.WaitingFor == waitApproval {
		return apierr.Conflict.New("the session has given up its runner until a person decides: use acpctl approve or acpctl deny, or stop it")
	} else if !hasRunner(&session) {
		return errNoRunner(session.Phase)
	}
	runner, err := s.dialRunner(&session)
	if err != nil {
		return err
	}
	defer runner.Close()
	ctx, cancel := context.WithTimeout(ctx, runnerTimeout)
	defer cancel()
	if err = ask(ctx, runner); err == nil {
		return nil
	}
	for _, class := range []apierr.Class{apierr.Invalid, apierr.NotFound, apierr.Conflict, apierr.TooLarge} {
		if sdk.Status(err) == class.Status {
			return class.New("%.4000s", err.Error())
		}
	}
	if refusal, ok := errors.AsType[*sdk.Error](err); ok {
		return apierr.BadGateway.New("the session's runner failed: %.4000s", refusal.Reason)
	}
	return errRunnerUnreachable
}

// relay has the runner answer a request that was admitted. The agent may have tampered with its
// runner, so no header passes in either direction, and a browser is never given a page.
func (s *Server) relay(w http.ResponseWriter, r *http.Request) {
	c := callOf(r.Context())
	if r.ContentLength > runnerspec.MaxWorkspaceFile {
		s.refuse(w, r, apierr.TooLarge.New("the file is over the limit of 100 MB"))
		return
	}
	err := s.askRunner(r.Context(), func(ctx context.Context, runner *sdk.Client) error {
		req, err := http.NewRequestWithContext(ctx, r.Method, runner.BaseURL()+r.URL.RequestURI(), io.NopCloser(r.Body))
		if err != nil {
			return err
		}
		if req.ContentLength = r.ContentLength; r.ContentLength == 0 {
			req.Body = http.NoBody
		}
		req.Header.Set("Content-Type", r.Header.Get("Content-Type"))
		res, err := runner.Do(req)
		if err != nil {
			return err
		}
		defer res.Body.Close()
		if !c.rule.Reads {
			s.auditRelayed(ctx, c)
		}
		if w.Header().Set("Content-Type", "application/json; charset=utf-8"); res.Header.Get("Content-Type") == binaryMedia {
			w.Header().Set("Content-Type", binaryMedia)
		}
		if res.ContentLength >= 0 {
			w.Header().Set("Content-Length", strconv.FormatInt(res.ContentLength, 10))
		}
		if _, err := io.Copy(w, res.Body); err != nil {
			panic(http.ErrAbortHandler) // so that a part cannot pass for the whole
		}
		return nil
	})
	if err == nil {
		return
	}
	if apierr.TooLarge.Has(err) {
		// A client that is still sending would get a reset in place of the reason.
		_, _ = io.CopyN(io.Discard, r.Body, runnerspec.MaxWorkspaceFile)
	}
	s.refuse(w, r, err)
}

func (s *Server) auditRelayed(ctx context.Context, c *call) {
	if err := s.write(ctx, func(context.Context, *tx) error { return nil }); err != nil {
		s.Log.ErrorContext(ctx, "could not audit what a runner did", "operation", c.operation, "operation_id", c.id, "error", err)
	}
}
