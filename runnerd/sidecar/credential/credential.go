// Package credential is a secret as a sidecar holds it.
package credential

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"
)

// Credential is one version of a stored credential.
type Credential struct {
	Token string // a token, a service account's JSON or a kubeconfig
	URL   string // empty for the provider's public service
	Email string
	OAuth bool // Token is an access token, which the API server renews
}

// secretKeys are where a kubeconfig or a service account's JSON has its secrets.
var secretKeys = []string{"token", "password", "client-key-data", "private_key", "private_key_id"}

// Secrets returns the strings that must never be shown. None of them has white space in it.
func (c Credential) Secrets() []string {
	var document map[string]any
	if yaml.Unmarshal([]byte(c.Token), &document) != nil || document == nil {
		return strings.Fields(c.Token)
	}
	return secretsIn(document)
}

func secretsIn(value any) (secrets []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			secrets = append(secrets, secretsIn(item)...)
		}
	case map[string]any:
		for key, item := range value {
			if text, ok := item.(string); ok && slices.Contains(secretKeys, key) {
				secrets = append(secrets, slices.DeleteFunc(strings.Fields(text), isArmor)...)
			}
			secrets = append(secrets, secretsIn(item)...)
		}
	}
	return secrets
}

func isArmor(word string) bool { return strings.Contains(word, "-----") }

// Google returns access tokens for a service account, and the account's project.
// It takes no other kind of key, since some make their reader run a program or read a file.
func (c Credential) Google(ctx context.Context, scope string) (tokens oauth2.TokenSource, project string, err error) {
	if c.OAuth {
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: c.Token}), "", nil
	}
	var key struct {
		Type       string `json:"type"`
		Project    string `json:"project_id"`
		Email      string `json:"client_email"`
		PrivateKey string `json:"private_key"`
		KeyID      string `json:"private_key_id"`
		TokenURL   string `json:"token_uri"`
	}
	if json.Unmarshal([]byte(c.Token), &key) != nil || key.Type != "service_account" {
		return nil, "", errors.New("the credential's token must be the JSON key of a Google service account: replace it with acpctl credential update")
	}
	config := jwt.Config{
		Email: key.Email, PrivateKey: []byte(key.PrivateKey), PrivateKeyID: key.KeyID, Scopes: []string{scope},
		TokenURL: cmp.Or(key.TokenURL, "https://oauth2.googleapis.com/token"),
	}
	return config.TokenSource(ctx), key.Project, nil
}
