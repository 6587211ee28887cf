package gitops

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/ambient-fleet/ambient/internal/urlguard"
	"github.com/ambient-fleet/ambient/sdk"
)

// Remote is another Ambient server.
type Remote struct {
	URL        string
	Credential *Credential
}

// Check says what is wrong with a remote, or else returns its URL in the one spelling that is stored.
func (r Remote) Check(guard urlguard.Guard) (string, error) {
	u, err := guard.Parse(r.URL, "https", "http")
	if err != nil {
		return "", fmt.Errorf("destination_ambient_url %w", err)
	}
	if r.Credential == nil || r.Credential.Provider != "ambient" {
		return "", errors.New("credential_id must name an ambient credential, since destination_ambient_url is set")
	}
	if err := r.Credential.checkFor(u); err != nil {
		return "", fmt.Errorf("credential_id %w", err)
	}
	return urlguard.Origin(u) + strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), sdk.BasePath), nil
}

// Dial returns a client of the remote, which the caller must close.
func (r Remote) Dial(guard urlguard.Guard) (*sdk.Client, error) {
	base, err := r.Check(guard)
	if err != nil {
		return nil, err
	}
	return sdk.New(sdk.Config{URL: base, Token: sdk.StaticToken(r.Credential.Token), Transport: bounded{guard.Client()}})
}

// bounded is a client's transport, with a limit on each response.
type bounded struct{ *http.Client }

func (b bounded) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := b.Transport.RoundTrip(req)
	if err == nil {
		res.Body = http.MaxBytesReader(nil, res.Body, maxDownload)
	}
	return res, err
}
