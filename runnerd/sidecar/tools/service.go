package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	requestTimeout = time.Minute
	maxResponse    = 10 << 20
	maxRedirects   = 5

	updateCredential = "its owner can change it with acpctl credential update"
)

// service is a provider's API. As a transport it adds the credential, sends nothing to another origin, and turns
// each refusal into an error, so that all of this holds whichever client library makes the request.
type service struct {
	name      string
	base      *url.URL
	transport http.RoundTripper
	authorize func(*http.Request) error
}

func newService(name, address string, authorize func(*http.Request) error) (*service, error) {
	base, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || base.Host == "" || base.Scheme != "https" && base.Scheme != "http" || base.User != nil || base.RawQuery != "" {
		return nil, fmt.Errorf("the credential needs the address of %s, such as https://host.example.com: %s", name, updateCredential)
	}
	return &service{name: name, base: base, transport: http.DefaultTransport, authorize: authorize}, nil
}

func header(name, value string) func(*http.Request) error {
	return func(r *http.Request) error {
		r.Header.Set(name, strings.TrimSpace(value))
		return nil
	}
}

func (s *service) client() *http.Client {
	return &http.Client{Transport: s, Timeout: requestTimeout, CheckRedirect: func(r *http.Request, via []*http.Request) error {
		// A write that is redirected as a GET would seem to have worked.
		if r.Method != via[0].Method || len(via) > maxRedirects {
			return &refusal{message: fmt.Sprintf("%s says that this has moved to %s: use its new name", s.name, r.URL.Path)}
		}
		return nil
	}}
}

func (s *service) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != s.base.Scheme || !strings.EqualFold(r.URL.Host, s.base.Host) {
		return nil, &refusal{message: fmt.Sprintf("%s redirected to %s://%s, where the credential is never sent. If that is its proper address, %s",
			s.name, r.URL.Scheme, r.URL.Host, updateCredential)}
	}
	r = r.Clone(r.Context())
	if s.authorize != nil {
		if err := s.authorize(r); err != nil {
			return nil, err
		}
	}
	response, err := s.transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
	if response.StatusCode >= http.StatusBadRequest {
		defer response.Body.Close()
		return nil, refusalIn(s.name, response)
	}
	return response, nil
}

// request is a call of an API that we use without a client library.
type request struct {
	method string // GET if empty
	path   string // under the service's base; whatever came from the agent has been checked
	query  url.Values
	header http.Header
	body   any // sent as JSON
}

// do decodes the answer into out, which may also be nil, or a *[]byte for the answer as it came.
func (s *service) do(ctx context.Context, call request, out any) (err error) {
	var body []byte
	if call.body != nil {
		if body, err = json.Marshal(call.body); err != nil {
			return err
		}
	}
	address := *s.base
	maps.DeleteFunc(call.query, func(_ string, values []string) bool { return values[0] == "" })
	address.Path, address.RawQuery = address.Path+call.path, call.query.Encode()
	r, err := http.NewRequestWithContext(ctx, call.method, address.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	r.Header.Set("Content-Type", "application/json")
	maps.Copy(r.Header, call.header)
	response, err := s.client().Do(r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil || out == nil {
		return err
	}
	if raw, ok := out.(*[]byte); ok {
		*raw = body
		return nil
	}
	return json.Unmarshal(body, out)
}
