package ambient

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func writeOAuthFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "oauth.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestOAuthAppsGetTheirProvidersDefaults(t *testing.T) {
	apps, err := loadOAuthApps(writeOAuthFile(t, `
public_url: https://ambient.example.com/
providers:
  github: {client_id: a, client_secret: b}
  gitlab: {client_id: c, url: "https://git.example.com/", scopes: [read_api]}
  jira: {client_id: d, token_url: "https://jira.example.com/token"}`))
	require.NoError(t, err)
	assert.Equal(t, "https://ambient.example.com/api/ambient/v1/oauth/callback", apps["github"].RedirectURL)
	assert.Equal(t, "https://github.com/login/oauth/access_token", apps["github"].Endpoint.TokenURL)
	assert.Equal(t, "b", apps["github"].ClientSecret)
	assert.Equal(t, "https://git.example.com/oauth/authorize", apps["gitlab"].Endpoint.AuthURL)
	assert.Equal(t, "https://git.example.com/", apps["gitlab"].ServiceURL)
	assert.Equal(t, []string{"read_api"}, apps["gitlab"].Scopes)
	assert.Equal(t, "https://jira.example.com/token", apps["jira"].Endpoint.TokenURL)

	apps, err = loadOAuthApps("")
	require.NoError(t, err)
	assert.Empty(t, apps)
}

func TestABadOAuthFileIsExplainedWithoutItsSecret(t *testing.T) {
	const public = "public_url: https://ambient.example.com\n"
	for text, reason := range map[string]string{
		"providers: {github: {client_id: a, client_secret: s3cret}}":            "public_url must be",
		public + "providers: {github: {client_secret: s3cret}}":                 "have a client_id",
		public + "providers: {other: {client_id: a, client_secret: s3cret}}":    "must be github",
		public + "providers: {github: {client_id: a, clientsecret: s3cret}}":    "clientsecret",
		public + "providers: {github: {client_id: a, client_secret: [s3cret]}}": "client_secret",
	} {
		_, err := loadOAuthApps(writeOAuthFile(t, text))
		require.ErrorContains(t, err, reason)
		assert.NotContains(t, err.Error(), "s3cret")
	}
	_, err := loadOAuthApps(filepath.Join(t.TempDir(), "absent"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}
