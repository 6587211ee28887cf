package runnerd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"time"

	"github.com/ambient-fleet/ambient/internal/runnerspec"
)

const (
	// A policy drops packets silently, so every wait for an answer delays the agent. These bound one.
	quickestAnswer, slowestAnswer = 25 * time.Millisecond, time.Second
	// canaryRounds is how many failures in a row rule out a lost packet or a stalled process.
	canaryRounds = 4
	// canaryPatience is how long the control plane may stay out of reach.
	canaryPatience = 30 * time.Second
)

var errUnfiltered = errors.New("the canary can be reached")

// awaitIsolation holds the runner until its network policy bites, which may be a moment after its pod
// has started. It reports whether one ever did.
func awaitIsolation(ctx context.Context, config runnerspec.Config) (isolated bool, err error) {
	if config.Canary == "" {
		return true, nil
	}
	tokens, urlErr := url.Parse(config.TokenURL)
	host, port, addressErr := net.SplitHostPort(config.Canary)
	if err := errors.Join(urlErr, addressErr); err != nil {
		return false, err
	}
	return canary{
		replicas:    func(ctx context.Context) ([]string, error) { return net.DefaultResolver.LookupHost(ctx, host) },
		allowedPort: tokens.Port(), forbiddenPort: port,
		wait: config.CanaryWait, patience: canaryPatience, required: config.CanaryRequired,
	}.await(ctx)
}

// canary tests a policy on the control plane, whose replicas each listen on a port that it allows and on one that it forbids.
type canary struct {
	// replicas returns their own addresses. Through a Service's, one that is dead could pass for a policy.
	replicas                   func(context.Context) ([]string, error)
	allowedPort, forbiddenPort string

	wait, patience time.Duration // for the policy, and for the control plane
	required       bool
}

func (c canary) await(ctx context.Context) (isolated bool, err error) {
	var firstReached time.Time
	began := time.Now()
	lastReached := began
	for poll := time.Tick(20 * time.Millisecond); ; <-poll {
		// The control plane's own policy admits a new pod only after a moment, which a long wait would miss.
		timeout := min(max(quickestAnswer, time.Since(began)/20), slowestAnswer)
		switch err := c.try(ctx, timeout); {
		case ctx.Err() != nil:
			return false, ctx.Err()
		case err == nil:
			slog.InfoContext(ctx, "the network policy is in force", "waited", time.Since(began).Round(time.Millisecond))
			return true, nil
		case errors.Is(err, errUnfiltered):
			if lastReached = time.Now(); firstReached.IsZero() {
				firstReached = lastReached
			} else if lastReached.Sub(firstReached) > c.wait {
				return false, c.unfiltered(ctx)
			}
		case time.Since(lastReached) > c.patience:
			return false, &runnerspec.Failure{Reason: runnerspec.ReasonNoControlPlane, Crashed: true, Message: fmt.Sprintf(
				"Its runner cannot reach the control plane: %v. If the cluster has NodeLocal DNS or a DNS server of its own, allow that in the control plane's egress setting.", err)}
		}
	}
}

// try returns nil if the policy is in force, and errUnfiltered if it is not. Any other error leaves that open.
func (c canary) try(ctx context.Context, timeout time.Duration) error {
	replicas, err := c.replicas(ctx)
	for _, replica := range replicas {
		if err = c.tryReplica(ctx, replica, timeout); err == nil || errors.Is(err, errUnfiltered) {
			break
		}
	}
	return err
}

// tryReplica takes failures on the forbidden port as proof only between successes on the other,
// and gives it several times as long as those took.
func (c canary) tryReplica(ctx context.Context, replica string, timeout time.Duration) error {
	for round := 0; ; round++ {
		asked := time.Now()
		if err := connect(ctx, replica, c.allowedPort, timeout); err != nil || round == canaryRounds {
			return err
		}
		if connect(ctx, replica, c.forbiddenPort, quickestAnswer+4*time.Since(asked)) == nil {
			return errUnfiltered
		}
	}
}

func connect(ctx context.Context, host, port string, timeout time.Duration) error {
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", net.JoinHostPort(host, port))
	if err == nil {
		_ = conn.Close()
	}
	return err
}

func (c canary) unfiltered(ctx context.Context) error {
	if c.required {
		return &runnerspec.Failure{
			Reason:  runnerspec.ReasonNotIsolated,
			Message: "The cluster does not enforce NetworkPolicy, and the control plane has requireNetworkPolicy. It needs a network plugin that does.",
		}
	}
	slog.WarnContext(ctx, "the cluster does not enforce this pod's NetworkPolicy")
	return nil
}
