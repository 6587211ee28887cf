// Package door is the agent's one way to its sidecars and to the platform's tools. Claude Code and git
// need a TCP port, which on a laptop any process can reach, so the door demands a key.
package door

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/internal/socket"
	"github.com/ambient-fleet/ambient/runnerd/redact"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// The paths of a sidecar, each after a slash and its role. They are the same at the door.
const (
	AboutPath = "/about"
	MCPPath   = "/mcp"
	GitPath   = "/git/"
)

// KeyHeader carries the key. Claude Code sends its placeholder for a model's key there.
const KeyHeader = "X-Api-Key"

// sidecarPatience gives a sidecar the time to start, or Kubernetes the time to restart it.
const sidecarPatience = 15 * time.Second

// About is what a sidecar says of itself.
type About struct {
	Prints  []redact.Print `json:"prints"`
	GitURL  string         `json:"git_url,omitempty"` // of the repositories that it can fetch
	Problem string         `json:"problem,omitempty"` // why its credential cannot be used
}

// Door is open from Open until Close.
type Door struct {
	URL, Key string

	server   *http.Server
	sidecars map[string]sidecar
}

type sidecar struct {
	transport http.RoundTripper
	base      string
}

// Open listens on loopback. It calls lost with a failure when a sidecar is gone for good.
func Open(ctx context.Context, addresses map[string]string, api *sdk.Client, lost func(error)) (*Door, error) {
	listener, err := socket.Listen(ctx, "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d := &Door{URL: "http://" + listener.Addr().String(), Key: "placeholder-" + rand.Text(), sidecars: map[string]sidecar{}}
	mux := http.NewServeMux()
	mux.Handle("/"+wire.PlatformServer+MCPPath, forward(api.HTTPClient().Transport, api.BaseURL(), sdk.MCPPath))
	for role, address := range addresses {
		transport, base := socket.Transport(address)
		transport.Proxy, transport.DialContext = nil, patient(transport.DialContext, role, lost)
		d.sidecars[role] = sidecar{transport, base}
		mux.Handle("/"+role+"/", forward(transport, base, ""))
	}
	d.server = &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get(KeyHeader)), []byte(d.Key)) != 1 {
			http.Error(w, "This port belongs to one session's agent, and needs that agent's key.", http.StatusForbidden)
			return
		}
		r.Header.Del(KeyHeader)
		_ = http.NewResponseController(w).EnableFullDuplex() // or an early answer would cut the request short
		mux.ServeHTTP(w, r)
	})}
	go func() {
		if err := d.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			lost(err)
		}
	}()
	return d, nil
}

// Close cuts whatever passes through.
func (d *Door) Close() { _ = d.server.Close() }

// forward keeps each request's own path unless it is given one.
func forward(transport http.RoundTripper, base, path string) http.Handler {
	target, _ := url.Parse(base) // a client was made from it
	return &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1,
		Rewrite: func(p *httputil.ProxyRequest) {
			if p.SetURL(target); path != "" {
				p.Out.URL.Path, p.Out.URL.RawPath = target.Path+path, ""
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, fmt.Sprintf("The platform cannot be reached now: %v. Try again.", err), http.StatusBadGateway)
		},
	}
}

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

func patient(dial dialer, role string, lost func(error)) dialer {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		pause := backoff.NewExponentialBackOff()
		pause.InitialInterval, pause.MaxInterval = 2*time.Millisecond, 200*time.Millisecond
		conn, err := backoff.Retry(ctx, func() (net.Conn, error) { return dial(ctx, network, address) },
			backoff.WithBackOff(pause), backoff.WithMaxElapsedTime(sidecarPatience))
		if err != nil && ctx.Err() == nil {
			lost(&runnerspec.Failure{
				Reason: runnerspec.ReasonSidecarLost, Crashed: true, Message: fmt.Sprintf("Its %s sidecar could not be reached for %v.", role, sidecarPatience),
			})
		}
		return conn, err
	}
}

// Ask returns what a sidecar says of itself now.
func (d *Door) Ask(ctx context.Context, role string) (about About, err error) {
	s := d.sidecars[role]
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.base+"/"+role+AboutPath, nil)
	if err != nil {
		return about, err
	}
	res, err := s.transport.RoundTrip(req)
	if err != nil {
		return about, fmt.Errorf("ask the %s sidecar: %w", role, err)
	}
	defer res.Body.Close()
	err = json.NewDecoder(res.Body).Decode(&about)
	return about, err
}
