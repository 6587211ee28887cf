package handlers_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/internal/apitest"
)

// oauthProvider gives access-1, access-2 and so on. Its codes and refresh tokens work once, and its refusals repeat the request.
type oauthProvider struct {
	t        *testing.T
	unspent  sync.Map // a code with its PKCE challenge, or a refresh token with ""
	issued   atomic.Int32
	lifetime atomic.Int32
	down     atomic.Bool
}

func newShopWithOAuth(t *testing.T, options ...apitest.Option) (*shop, *oauthProvider) {
	provider := &oauthProvider{t: t}
	provider.lifetime.Store(3600)
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	app := handlers.OAuthApp{ServiceURL: server.URL, Config: oauth2.Config{
		ClientID: "ambient", ClientSecret: "app-secret",
		Endpoint: oauth2.Endpoint{AuthURL: server.URL + "/authorize", TokenURL: server.URL + "/token", AuthStyle: oauth2.AuthStyleInParams},
	}}
	return newShop(t, append(options, func(c *handlers.Config) { c.OAuth = map[string]handlers.OAuthApp{"github": app} })...), provider
}

// agree plays the user at the link, and returns what the browser brings back.
func (p *oauthProvider) agree(link string) *client.FinishOAuthParams {
	query, code := must(url.Parse(link))(p.t).Query(), rand.Text()
	require.Equal(p.t, "S256", query.Get("code_challenge_method"))
	p.unspent.Store(code, query.Get("code_challenge"))
	return &client.FinishOAuthParams{State: query.Get("state"), Code: &code}
}

func (p *oauthProvider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key, proof := r.FormValue("refresh_token"), ""
	if key == "" {
		key, proof = r.FormValue("code"), oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier"))
	}
	if p.down.Load() {
		http.Error(w, r.Form.Encode(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if !p.unspent.CompareAndDelete(key, proof) || r.FormValue("client_secret") != "app-secret" {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":"invalid_grant","error_description":%q}`, r.Form.Encode())
		return
	}
	n := p.issued.Add(1)
	p.unspent.Store(fmt.Sprint("refresh-", n), "")
	fmt.Fprintf(w, `{"access_token":"access-%d","refresh_token":"refresh-%[1]d","expires_in":%d}`, n, p.lifetime.Load())
}

func (s *shop) oauthLink(user, session string) string {
	return must(s.Client(user).GetOAuthURL(s.ctx, session, "github"))(s.t).URL
}

func (s *shop) finishOAuth(back *client.FinishOAuthParams) error {
	return errOf(s.Dial(s.URL, "").FinishOAuth(s.ctx, back))
}

func TestOAuthEndsInOneCredentialThatTheUserOwns(t *testing.T) {
	s, provider := newShopWithOAuth(t)
	session := s.start().ID
	for _, token := range []string{"access-1", "access-2"} {
		back := provider.agree(s.oauthLink("alice", session))
		require.NoError(t, s.finishOAuth(back))
		assertRefused(t, s.finishOAuth(back), http.StatusBadRequest, "used already")
		owned := s.listed(s.alice, "/credentials")
		require.Len(t, owned, 1)
		assert.Equal(t, token, must(s.Dial(s.InternalURL, s.sidecarToken(session, owned[0])).GetCredentialToken(s.ctx, owned[0], nil))(t).Token)
	}
	assert.Empty(t, s.credentialsOf(s.scratch()))

	name := s.credentialsOf(session)[0]
	s.succeed(s.alice, "PATCH /credentials/"+name, `{"token":"by-hand"}`)
	assert.Equal(t, "by-hand", must(s.ControlPlane().GetCredentialToken(s.ctx, name, nil))(t).Token)
	assertRefused(t, s.finishOAuth(provider.agree(s.oauthLink("alice", session))), http.StatusConflict, "another credential")
}

func TestAnOAuthFlowThatFailsStoresNothing(t *testing.T) {
	s, provider := newShopWithOAuth(t)
	session := s.start().ID
	begin := func(user string) *client.FinishOAuthParams { return provider.agree(s.oauthLink(user, session)) }
	assertRefused(t, errOf(s.alice.GetOAuthURL(s.ctx, session, "jira")), http.StatusBadRequest, "only for [github]")
	assertRefused(t, s.finishOAuth(&client.FinishOAuthParams{State: begin("alice").State, Error: new("access_denied")}), http.StatusBadRequest, "access_denied")

	err := s.finishOAuth(&client.FinishOAuthParams{State: begin("alice").State, Code: begin("alice").Code}) // PKCE ties a code to its flow
	assertRefused(t, err, http.StatusConflict, "invalid_grant")
	assert.NotContains(t, err.Error(), "app-secret")

	late := begin("alice")
	must(s.Pool.Exec(s.ctx, `UPDATE oauth_flows SET expires_at = now() - interval '1 second'`))(t)
	assertRefused(t, s.finishOAuth(late), http.StatusBadRequest, "expired")

	binding := s.give(s.alice, "bob", "project:owner", "project", "shop")
	demoted := begin("bob")
	s.succeed(s.alice, "PATCH /role_bindings/"+binding, `{"role_id":"project:editor"}`)
	assertRefused(t, s.finishOAuth(demoted), http.StatusForbidden, "roles")

	assert.Empty(t, s.listed(s.Admin(), "/credentials"))
	assert.Zero(t, provider.issued.Load())
}

func TestAnOAuthTokenIsRenewedOnceHoweverManyAsk(t *testing.T) {
	s, provider := newShopWithOAuth(t)
	session := s.start().ID
	provider.lifetime.Store(30)
	require.NoError(t, s.finishOAuth(provider.agree(s.oauthLink("alice", session))))
	name := s.credentialsOf(session)[0]

	provider.down.Store(true)
	err := errOf(s.ControlPlane().GetCredentialToken(s.ctx, name, nil))
	assertRefused(t, err, http.StatusBadGateway, "try again")
	assert.NotRegexp(t, "app-secret|refresh-1", err.Error())
	provider.down.Store(false)
	assert.Equal(t, "access-2", must(s.ControlPlane().GetCredentialToken(s.ctx, name, nil))(t).Token)

	provider.lifetime.Store(3600)
	var readers sync.WaitGroup
	for _, replica := range []*apitest.Server{s.Server, s.Replica()} {
		for range 4 {
			readers.Go(func() {
				got, err := replica.ControlPlane().GetCredentialToken(s.ctx, name, nil)
				assert.NoError(t, err)
				assert.Equal(t, "access-3", got.Token)
			})
		}
	}
	readers.Wait()
}
