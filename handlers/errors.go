package handlers

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/input"
	"github.com/ambient-fleet/ambient/handlers/streams"
	"github.com/ambient-fleet/ambient/sdk"
)

var (
	errShuttingDown = apierr.Unavailable.New("the server is shutting down: try again")
	errDatabaseDown = apierr.Unavailable.New("the server cannot reach its database: try again")
)

// NewError makes the one error body, for every failure of every operation.
func (s *Server) NewError(ctx context.Context, err error) *oas.ErrorStatusCode {
	c := callOf(ctx)
	refusal := refusalFor(c, err)
	if refusal.Status >= http.StatusInternalServerError && ctx.Err() == nil && refusal != errShuttingDown {
		s.Log.ErrorContext(ctx, "request failed", "operation", c.operation, "operation_id", c.id, "error", err)
	}
	if c.caller.Type != "" && (refusal.Class == apierr.Forbidden || c.hidden) {
		s.auditRefusal(ctx, c)
	}
	if c.refusedWith = refusal.Status; refusal.Class == apierr.TooManyRequests {
		c.responseHeader.Set("Retry-After", "1")
	}
	number := strconv.Itoa(refusal.Number)
	return &oas.ErrorStatusCode{StatusCode: refusal.Status, Response: oas.Error{
		Kind: "Error", ID: number, Href: sdk.BasePath + "/errors/" + number, Code: "ambient-api-server-" + number,
		Reason: refusal.Reason, OperationID: c.id,
	}}
}

func refusalFor(c *call, err error) *apierr.Error {
	if refusal, ok := errors.AsType[*apierr.Error](err); ok {
		return refusal
	}
	_, unreachable := errors.AsType[net.Error](err)
	switch code := sqlState(err); {
	case errors.Is(err, pgx.ErrNoRows), errors.Is(err, streams.ErrGone):
		return c.target.notFound() // it was deleted since the call was admitted
	case strings.HasPrefix(code, "22"):
		return apierr.Invalid.New("a value in the request cannot be stored: it holds a NUL character or is out of range")
	case code == "53100":
		return apierr.Unavailable.New("the database's disk is full, and nothing was stored: free some space, then try again")
	case errors.Is(err, syscall.ENOSPC):
		return apierr.Unavailable.New("the server's disk is full, and nothing was stored: free some space, then try again")
	case unreachable, errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, pgconn.ErrConnClosed),
		strings.HasPrefix(code, "08"), strings.HasPrefix(code, "53"), strings.HasPrefix(code, "57"):
		return errDatabaseDown
	}
	return apierr.Internal.New("the server failed; its log has the cause under operation %s", c.id)
}

func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// violates reports whether err is the database's refusal to break the named constraint or index.
func violates(err error, constraint string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.ConstraintName == constraint
}

func (s *Server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	refusal := s.NewError(r.Context(), err)
	body, _ := refusal.Response.MarshalJSON() // strings always encode
	if refusal.StatusCode == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(refusal.StatusCode)
	_, _ = w.Write(body)
}

func (s *Server) refuseUndecodable(ctx context.Context, w http.ResponseWriter, r *http.Request, err error) {
	c := callOf(ctx)
	s.refuse(w, r, input.Explain(c.operation, c.body, err))
}

func (s *Server) refusePath(w http.ResponseWriter, r *http.Request) {
	s.refuse(w, r, apierr.NotFound.New("there is no route %.200q; the API is under %s", r.URL.Path, sdk.BasePath))
}

func (s *Server) refuseMethod(w http.ResponseWriter, r *http.Request, allowed string) {
	w.Header().Set("Allow", allowed)
	s.refuse(w, r, apierr.MethodNotAllowed.New("this route takes %s, not %.16s", allowed, r.Method))
}

func noRowsAsNil(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	return err
}
