// Package sdk is the Go client of the Ambient API.
//
// The operations and their types are generated, in gen/client. This package adds authentication,
// errors, paging and streams that resume.
package sdk

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/socket"
)

// BasePath is the prefix of every REST route.
const BasePath = "/api/ambient/v1"

// MCPPath is where the platform's tools are served.
const MCPPath = BasePath + "/mcp"

// TokenSource returns the bearer token for a request. It is called for each one, concurrently.
type TokenSource func(context.Context) (string, error)

// StaticToken returns a source that always gives the same token.
func StaticToken(token string) TokenSource {
	return func(context.Context) (string, error) { return token, nil }
}

// Config says which server to call, and as whom.
type Config struct {
	URL   string      // http://host, https://host or unix:///path
	Token TokenSource // nil sends no token
	TLS   *tls.Config // nil trusts the system's authorities

	Transport http.RoundTripper // if set, it carries the requests, and TLS is not used
}

// Client calls one server. Its methods return an *Error when the server refuses a request.
// It sets no deadline of its own, and is safe for concurrent use.
type Client struct {
	client.API

	http *http.Client
	base string
}

// New returns a client. It does not contact the server.
func New(config Config) (*Client, error) {
	transport, base := socket.Transport(config.URL)
	if u, err := url.Parse(base); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%q is not a server's URL: write it like http://127.0.0.1:8000", config.URL)
	}
	if config.TLS != nil {
		transport.TLSClientConfig = config.TLS.Clone()
	}
	c := &Client{base: base, http: &http.Client{
		Transport: bearer{next: cmp.Or(config.Transport, http.RoundTripper(transport)), token: config.Token},
		// The API never redirects, and following one would hand the token to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	raw, err := client.NewClient(base+BasePath, client.WithHTTPClient(c))
	c.Raw = raw
	return c, err
}

// Do sends a request with the client's token, and turns a failure status into an *Error.
func (c *Client) Do(req *http.Request) (*http.Response, error) {
	res, err := c.http.Do(req)
	if err != nil || res.StatusCode < http.StatusMultipleChoices {
		return res, err
	}
	defer res.Body.Close()
	return nil, readError(res)
}

// BaseURL is what the URL of a request to Do starts with, before BasePath.
func (c *Client) BaseURL() string { return c.base }

// HTTPClient returns a client that adds the token and leaves responses as they are.
func (c *Client) HTTPClient() *http.Client { return c.http }

// Close releases the client's idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

type bearer struct {
	next  http.RoundTripper
	token TokenSource
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	if b.token == nil {
		return b.next.RoundTrip(req)
	}
	token, err := b.token(req.Context())
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+token)
	return b.next.RoundTrip(req)
}

func (b bearer) CloseIdleConnections() { (&http.Client{Transport: b.next}).CloseIdleConnections() }
