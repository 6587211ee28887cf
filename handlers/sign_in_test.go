package handlers_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/apitest"
	"github.com/ambient-fleet/ambient/internal/oidctest"
)

func linkCode(t *testing.T, user client.API) client.SignIn {
	t.Helper()
	code, found := strings.CutPrefix(must(user.CreateSignInLink(t.Context()))(t).Path, "/ui/login#code=")
	require.True(t, found)
	return client.SignIn{Code: code}
}

func TestSignInLinkWorksOnce(t *testing.T) {
	t.Parallel()
	s, ctx := apitest.Start(t), t.Context()
	nobody, code := s.Dial(s.URL, ""), linkCode(t, s.Client("alice").API)

	issued := must(nobody.SignIn(ctx, code))(t)
	browser := s.Dial(s.URL, issued.Token)
	assert.Equal(t, "alice", must(browser.Whoami(ctx))(t).Username)
	assertRefused(t, errOf(nobody.SignIn(ctx, code)), http.StatusUnauthorized, "used already")
	assertRefused(t, errOf(browser.CreateSignInLink(ctx)), http.StatusForbidden, "outlive")

	events := must(s.Admin().ListAuditEvents(ctx, &client.ListAuditEventsParams{Search: new("operation='signIn' and outcome='allowed'")}))(t)
	require.Len(t, events.Items, 1)
	assert.Equal(t, "alice", events.Items[0].Actor)

	require.NoError(t, browser.DeleteAPIToken(ctx, issued.APIToken.ID))
	assertRefused(t, errOf(browser.Whoami(ctx)), http.StatusUnauthorized, "revoked")
}

func TestSignInLinkEndsWithItsHourOrItsUser(t *testing.T) {
	t.Parallel()
	s, ctx := apitest.Start(t), t.Context()
	nobody, alices, bobs := s.Dial(s.URL, ""), linkCode(t, s.Client("alice").API), linkCode(t, s.Client("bob").API)

	must(s.Pool.Exec(ctx, "UPDATE sign_in_links SET expires_at = expires_at - interval '1 hour' WHERE user_id = 'alice'"))(t)
	require.NoError(t, s.Admin().DeleteUser(ctx, "bob"))

	assertRefused(t, errOf(nobody.SignIn(ctx, alices)), http.StatusUnauthorized, "expired")
	assertRefused(t, errOf(nobody.SignIn(ctx, bobs)), http.StatusUnauthorized, "expired")
}

// authorize does a browser's part.
func (s signOn) authorize() client.SignIn {
	verifier, back := oauth2.GenerateVerifier(), s.URL+"/ui/login"
	server := must(s.Dial(s.URL, "").GetAuthConfig(s.t.Context()))(s.t)
	app := oauth2.Config{ClientID: server.ClientID, Endpoint: oauth2.Endpoint{AuthURL: server.AuthorizationEndpoint}, RedirectURL: back}
	request := must(http.NewRequestWithContext(s.t.Context(), http.MethodGet, app.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier)), nil))(s.t)
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	code := must(url.Parse(response.Header.Get("Location")))(s.t).Query().Get("code")
	return client.SignIn{Code: code, CodeVerifier: verifier, RedirectURI: back}
}

func TestSignInByOIDC(t *testing.T) {
	t.Parallel()
	s, ctx := newSignOn(t), t.Context()
	nobody, code := s.Dial(s.URL, ""), s.authorize()

	issued := must(nobody.SignIn(ctx, code))(t)
	assert.Equal(t, oidctest.Username, must(s.Dial(s.URL, issued.Token).Whoami(ctx))(t).Username)
	assert.WithinDuration(t, time.Now().Add(12*time.Hour), issued.APIToken.ExpiresAt, time.Minute)
	assertRefused(t, errOf(nobody.SignIn(ctx, code)), http.StatusUnauthorized, "invalid_grant")

	stolen := s.authorize()
	stolen.CodeVerifier = oauth2.GenerateVerifier()
	assertRefused(t, errOf(nobody.SignIn(ctx, stolen)), http.StatusUnauthorized, "invalid_grant")

	without := apitest.Start(t)
	assertRefused(t, errOf(without.Dial(without.URL, "").SignIn(ctx, code)), http.StatusBadRequest, "no single sign-on")
}
