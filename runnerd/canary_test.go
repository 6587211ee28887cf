package runnerd

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/internal/runnerspec"
)

func TestTheAgentIsHeldUntilTheCanaryCannotBeReached(t *testing.T) {
	allowed, canary := httptest.NewServer(http.NotFoundHandler()), httptest.NewServer(http.NotFoundHandler())
	config := runnerspec.Config{Link: runnerspec.Link{TokenURL: allowed.URL}, Canary: canary.Listener.Addr().String(), CanaryWait: time.Millisecond}

	isolated, err := awaitIsolation(t.Context(), config)
	require.NoError(t, err)
	assert.False(t, isolated)

	config.CanaryRequired = true
	_, err = awaitIsolation(t.Context(), config)
	assert.ErrorContains(t, err, "does not enforce NetworkPolicy")

	canary.Close()
	isolated, err = awaitIsolation(t.Context(), config)
	require.NoError(t, err)
	assert.True(t, isolated)

	allowed.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err = awaitIsolation(ctx, config)
	assert.ErrorIs(t, err, context.DeadlineExceeded, "a control plane that is down proves nothing")
}

func listeningPort(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	_, port, err := net.SplitHostPort(server.Listener.Addr().String())
	require.NoError(t, err)
	return port
}

func TestADeadReplicaDoesNotPassForAPolicy(t *testing.T) {
	const live, dead = "127.0.0.1", "::1" // the test's servers listen on the first alone
	for _, replicas := range [][]string{{dead, live}, {live, dead}} {
		c := canary{
			replicas:    func(context.Context) ([]string, error) { return replicas, nil },
			allowedPort: listeningPort(t), forbiddenPort: listeningPort(t), wait: time.Millisecond, patience: time.Minute,
		}

		isolated, err := c.await(t.Context())

		require.NoError(t, err)
		assert.False(t, isolated, replicas)
	}
}

func TestARunnerWithoutDNSSaysSo(t *testing.T) {
	c := canary{replicas: func(context.Context) ([]string, error) { return nil, &net.DNSError{Name: "canary", Err: "i/o timeout"} }}

	_, err := c.await(t.Context())

	var failure *runnerspec.Failure
	require.ErrorAs(t, err, &failure)
	assert.Regexp(t, `lookup canary: i/o timeout.*NodeLocal DNS.*egress`, failure.Message)
	assert.True(t, failure.Crashed, "the control plane may only have been down")
}
