package ambient

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"golang.org/x/oauth2"
	"sigs.k8s.io/yaml"

	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/sdk"
)

// oauthFile is the operator's. docs/credentials.md describes it.
type oauthFile struct {
	PublicURL string `json:"public_url"`
	Providers map[string]struct {
		ClientID     string   `json:"client_id"`
		ClientSecret string   `json:"client_secret"`
		URL          string   `json:"url"`
		AuthURL      string   `json:"auth_url"`
		TokenURL     string   `json:"token_url"`
		Scopes       []string `json:"scopes"`
	} `json:"providers"`
}

// oauthDefaults returns a provider's usual endpoints and scopes, for the service at url or else the public one.
func oauthDefaults(provider, url string) (config oauth2.Config, known bool) {
	at := func(public, path string) string {
		if url == "" {
			return public + path
		}
		return strings.TrimSuffix(url, "/") + path
	}
	switch e := &config.Endpoint; provider {
	case "github":
		e.AuthURL, e.TokenURL = at("https://github.com", "/login/oauth/authorize"), at("https://github.com", "/login/oauth/access_token")
		config.Scopes = []string{"repo"}
	case "gitlab":
		e.AuthURL, e.TokenURL = at("https://gitlab.com", "/oauth/authorize"), at("https://gitlab.com", "/oauth/token")
		config.Scopes = []string{"api"}
	case "google":
		e.AuthURL, e.TokenURL = "https://accounts.google.com/o/oauth2/auth", "https://oauth2.googleapis.com/token"
		config.Scopes = []string{"https://www.googleapis.com/auth/drive.readonly"}
	case "jira":
		e.AuthURL, e.TokenURL = "https://auth.atlassian.com/authorize?audience=api.atlassian.com", "https://auth.atlassian.com/oauth/token"
		config.Scopes = []string{"read:jira-work", "write:jira-work", "offline_access"}
	default:
		return config, false
	}
	return config, true
}

func loadOAuthApps(path string) (map[string]handlers.OAuthApp, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file oauthFile
	if err := yaml.UnmarshalStrict(text, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if !strings.HasPrefix(file.PublicURL, "http") {
		return nil, fmt.Errorf("%s: public_url must be where browsers reach this server, such as https://ambient.example.com", path)
	}
	apps := map[string]handlers.OAuthApp{}
	for provider, given := range file.Providers {
		config, known := oauthDefaults(provider, given.URL)
		if !known || given.ClientID == "" {
			return nil, fmt.Errorf("%s: %q must be github, gitlab, google or jira, and have a client_id", path, provider)
		}
		config.ClientID, config.ClientSecret = given.ClientID, given.ClientSecret
		config.RedirectURL = strings.TrimSuffix(file.PublicURL, "/") + sdk.BasePath + "/oauth/callback"
		config.Endpoint.AuthURL, config.Endpoint.TokenURL = cmp.Or(given.AuthURL, config.Endpoint.AuthURL), cmp.Or(given.TokenURL, config.Endpoint.TokenURL)
		config.Endpoint.AuthStyle = oauth2.AuthStyleInParams // guessing would spend the code on the first try
		if given.Scopes != nil {
			config.Scopes = given.Scopes
		}
		apps[provider] = handlers.OAuthApp{Config: config, ServiceURL: given.URL}
	}
	return apps, nil
}
