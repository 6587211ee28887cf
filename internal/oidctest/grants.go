package oidctest

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
)

const deviceGrant = "urn:ietf:params:oauth:grant-type:device_code"

// grant is one sign-in, from its first request to its last refresh token.
type grant struct {
	challenge, redirect, userCode string
	offline                       bool

	kind, secret string // the only request that gets its next token
	refusal      string // what any request gets for now
}

// begin starts a sign-in, or refuses to and returns nil.
func (i *Issuer) begin(w http.ResponseWriter, r *http.Request, kind string) *grant {
	if r.FormValue("client_id") != ClientID || r.FormValue("code_challenge_method") != "S256" {
		refuse(w, "invalid_request")
		return nil
	}
	g := &grant{challenge: r.FormValue("code_challenge"), offline: strings.Contains(r.FormValue("scope"), "offline_access")}
	i.expect(g, kind)
	return g
}

func (i *Issuer) expect(g *grant, kind string) {
	g.kind, g.secret = kind, rand.Text()
	i.grants[g.secret] = g
}

// authorize stands for the page on which the user signs in.
func (i *Issuer) authorize(w http.ResponseWriter, r *http.Request) {
	redirect, err := url.Parse(r.FormValue("redirect_uri"))
	if err != nil || redirect.Hostname() != "127.0.0.1" || redirect.Path != "/callback" && redirect.Path != "/ui/login" || r.FormValue("response_type") != "code" {
		refuse(w, "invalid_request")
		return
	}
	g := i.begin(w, r, "authorization_code")
	if g == nil {
		return
	}
	g.redirect = redirect.String()
	answer := url.Values{"state": {r.FormValue("state")}, "iss": {i.URL}}
	if i.behaviour.Deny {
		answer.Set("error", "access_denied")
	} else {
		answer.Set("code", g.secret)
	}
	http.Redirect(w, r, g.redirect+"?"+answer.Encode(), http.StatusFound)
}

func (i *Issuer) beginDevice(w http.ResponseWriter, r *http.Request) {
	if g := i.begin(w, r, deviceGrant); g != nil {
		g.userCode, g.refusal = rand.Text()[:8], "authorization_pending"
		reply(w, http.StatusOK, Claims{
			"device_code": g.secret, "user_code": g.userCode, "expires_in": 600, "interval": 1,
			"verification_uri": i.URL + "/device", "verification_uri_complete": i.URL + "/device?user_code=" + g.userCode,
		})
	}
}

// confirmDevice stands for the page on which the user confirms a code.
func (i *Issuer) confirmDevice(w http.ResponseWriter, r *http.Request) {
	for _, g := range i.grants {
		if g.kind == deviceGrant && g.userCode == r.FormValue("user_code") {
			if g.refusal = ""; i.behaviour.Deny {
				g.refusal = "access_denied"
			}
			return
		}
	}
	http.NotFound(w, r)
}

func (i *Issuer) token(w http.ResponseWriter, r *http.Request) {
	kind, secret := r.FormValue("grant_type"), cmp.Or(r.FormValue("code"), r.FormValue("device_code"), r.FormValue("refresh_token"))
	proven := func(g *grant) bool {
		return oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == g.challenge && r.FormValue("redirect_uri") == g.redirect
	}
	switch g := i.grants[secret]; {
	case i.behaviour.MovedTo != "":
		http.Redirect(w, r, i.behaviour.MovedTo, http.StatusTemporaryRedirect)
	case kind == "client_credentials":
		i.clientToken(w, r)
	case r.FormValue("client_id") != ClientID:
		refuse(w, "invalid_client")
	case g == nil:
		refuse(w, "invalid_grant")
	case g.refusal != "":
		refuse(w, g.refusal)
	case g.kind != kind, g.secret != secret, kind != "refresh_token" && !proven(g):
		g.refusal = "invalid_grant" // a secret that comes twice may have been stolen
		refuse(w, g.refusal)
	default:
		i.expect(g, "refresh_token")
		answer := i.answer(i.sign(Username, nil))
		if g.offline {
			answer["refresh_token"] = g.secret
		}
		reply(w, http.StatusOK, answer)
	}
}

func (i *Issuer) clientToken(w http.ResponseWriter, r *http.Request) {
	if id, secret, _ := r.BasicAuth(); id != ControlPlaneID || secret != i.Secret {
		reply(w, http.StatusUnauthorized, Claims{"error": "invalid_client"})
		return
	}
	reply(w, http.StatusOK, i.answer(i.sign("service-account-"+ControlPlaneID, Claims{"azp": ControlPlaneID})))
}

func (i *Issuer) answer(token string) Claims {
	return Claims{"access_token": token, "token_type": "Bearer", "expires_in": i.behaviour.ExpiresIn}
}

func (i *Issuer) revoke(_ http.ResponseWriter, r *http.Request) {
	if g := i.grants[r.FormValue("token")]; g != nil && r.FormValue("client_id") == ClientID {
		g.refusal = "invalid_grant"
	}
}
