package authn

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// discovery remembers where browsers sign in.
type discovery struct {
	sync.Mutex
	endpoint oauth2.Endpoint
	err      error
	at       time.Time
}

// Endpoint asks the issuer until it has answered once, and no more often than fetchInterval.
func (o *OIDC) Endpoint(ctx context.Context) (oauth2.Endpoint, error) {
	d := &o.discovered
	d.Lock()
	defer d.Unlock()
	if d.endpoint.AuthURL != "" || time.Since(d.at) < fetchInterval {
		return d.endpoint, d.err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
	defer cancel()
	provider, err := oidc.NewProvider(ctx, o.Issuer)
	if d.at, d.err = time.Now(), nil; err != nil {
		d.err = fmt.Errorf("%w: %w", ErrIssuerUnreachable, err)
	} else {
		d.endpoint = provider.Endpoint()
		d.endpoint.AuthStyle = oauth2.AuthStyleInParams // a public client has no secret
	}
	return d.endpoint, d.err
}

// Redeem trades a browser's authorization code for the identity behind it. The server does this
// for the console, so that the issuer need not allow requests from the console's origin.
func (o *OIDC) Redeem(ctx context.Context, code, verifier, redirect string) (Identity, error) {
	endpoint, err := o.Endpoint(ctx)
	if err != nil {
		return Identity{}, err
	}
	stayAtIssuer := &http.Client{Timeout: fetchTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	client := oauth2.Config{ClientID: o.ClientID, Endpoint: endpoint, RedirectURL: redirect}
	token, err := client.Exchange(context.WithValue(ctx, oauth2.HTTPClient, stayAtIssuer), code, oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode != "" {
		return Identity{}, fmt.Errorf("the issuer refused the code (%.32q): sign in again", refusal.ErrorCode)
	} else if err != nil { // its text may quote the issuer's answer
		return Identity{}, fmt.Errorf("%w: %s gave no token", ErrIssuerUnreachable, endpoint.TokenURL)
	}
	return o.Verify(ctx, token.AccessToken)
}
