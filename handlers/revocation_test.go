package handlers_test

import (
	"net/http"
	"sync"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/gen/client"
	ambientv1 "github.com/ambient-fleet/ambient/gen/proto/ambient/v1"
	"github.com/ambient-fleet/ambient/gen/proto/ambient/v1/ambientv1connect"
)

// awaitBlocked returns once the named query waits for a lock.
func (s *shop) awaitBlocked(name string) {
	s.t.Helper()
	s.await(name+" is blocked", func() (waits bool) {
		const query = `SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query ~ $1)`
		return s.Pool.QueryRow(s.ctx, query, name).Scan(&waits) == nil && waits
	})
}

func TestAStreamThatIsRevokedInMidQuerySaysSo(t *testing.T) {
	s := newShop(t)
	session := s.start().ID
	token := must(s.alice.CreateAPIToken(s.ctx, client.APITokenCreate{Name: "watcher"}))(t).Token
	service := ambientv1connect.NewSessionServiceClient(s.h2c(token), s.URL, connect.WithGRPC())
	watch := must(service.WatchSessions(s.ctx, &ambientv1.WatchSessionsRequest{}))(t)
	watch.ResponseHeader()
	stall := must(s.Pool.Begin(s.ctx))(t)
	defer func() { assert.NoError(t, stall.Rollback(s.ctx)) }()
	must(stall.Exec(s.ctx, "LOCK TABLE session_messages"))(t)
	var asking sync.WaitGroup
	var events reply
	asking.Go(func() { events = s.call(s.Dial(s.URL, token), "GET /sessions/"+session+"/events", "") })
	s.awaitBlocked("MessageNewestFromUser")

	must(stall.Exec(s.ctx, "LOCK TABLE role_bindings"))(t) // which a watch reads when access changes
	must(s.Pool.Exec(s.ctx, "UPDATE api_tokens SET deleted_at = now(); UPDATE access_version SET version = version + 1"))(t)

	asking.Wait()
	assert.Equal(t, http.StatusUnauthorized, events.status, events.reason)
	assert.Equal(t, connect.CodeUnauthenticated, connect.CodeOf(endOf(watch, nil)))
}
