package providertest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/golang-jwt/jwt/v5"
)

// GoogleProject is the project of every service account that a fake makes.
const GoogleProject = "fake-project"

// Google is the part of Drive and Vertex that exchanges a service account's signature for the gate's token, at /token.
type Google struct {
	Gate
	scope string

	mu   sync.Mutex
	keys []jwt.VerificationKey
}

// ServiceAccount makes an account that the fake knows and returns its JSON key. baseURL is where clients reach the fake.
func (g *Google) ServiceAccount(baseURL string) (string, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return "", err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return "", err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.keys = append(g.keys, &key.PublicKey)
	account, err := json.Marshal(object{
		"type": "service_account", "project_id": GoogleProject, "client_email": "agent@" + GoogleProject + ".iam.gserviceaccount.com",
		"private_key_id": rand.Text(), "private_key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
		"token_uri": baseURL + "/token",
	})
	return string(account), err
}

// RevokeAccounts forgets every account made so far.
func (g *Google) RevokeAccounts() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.keys = nil
}

func (g *Google) serve(w http.ResponseWriter, r *http.Request, api http.Handler) {
	if r.URL.Path == "/token" {
		g.exchange(w, r)
	} else if g.admit(w, bearer(r)) {
		api.ServeHTTP(w, r)
	}
}

func (g *Google) exchange(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	known := jwt.VerificationKeySet{Keys: g.keys}
	g.mu.Unlock()
	claims := jwt.MapClaims{}
	_, err := jwt.ParseWithClaims(r.PostFormValue("assertion"), claims, func(*jwt.Token) (any, error) { return known, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithExpirationRequired())
	scopes, _ := claims["scope"].(string)
	switch {
	case err != nil || r.PostFormValue("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer":
		reply(w, http.StatusBadRequest, object{"error": "invalid_grant", "error_description": "Invalid JWT Signature."})
	case !slices.Contains(strings.Fields(scopes), g.scope):
		reply(w, http.StatusBadRequest, object{"error": "invalid_scope", "error_description": "The scope must include " + g.scope})
	default:
		reply(w, http.StatusOK, object{"access_token": g.Token(), "token_type": "Bearer", "expires_in": 3600})
	}
}

func googleError(w http.ResponseWriter, status int, message string) {
	reply(w, status, object{"error": object{"code": status, "message": message}})
}
