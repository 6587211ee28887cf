// Package gitops fetches an Application's commit, and says how a destination differs from it.
// It needs no git program, and writes nothing to disk.
package gitops

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/ambient-fleet/ambient/internal/gitsource"
	"github.com/ambient-fleet/ambient/internal/urlguard"
)

// Credential is a secret, and the service that it is for.
type Credential struct{ Provider, URL, Token string }

var publicHosts = map[string]string{"github": "https://github.com", "gitlab": "https://gitlab.com"}

// checkFor refuses to let the credential go anywhere but to its own scheme, host and port.
func (c *Credential) checkFor(to *url.URL) error {
	home := c.URL
	if home == "" || strings.TrimSuffix(home, "/") == "https://api.github.com" {
		home = publicHosts[c.Provider]
	}
	if own, err := url.Parse(home); err != nil || urlguard.Origin(own) != urlguard.Origin(to) {
		return fmt.Errorf("is sent only to its own url: name a credential whose url is %s", urlguard.Origin(to))
	}
	return nil
}

// Source is a revision of a repository.
type Source struct {
	URL        string
	Revision   string      // a branch, a tag, or a commit's id or the start of it
	KnownHosts string      // for SSH
	Credential *Credential // nil for a public repository
}

// Check says what is wrong with a source, by the names of an Application's fields. It connects to nothing.
func (s Source) Check(guard urlguard.Guard) error {
	_, err := s.locate(guard)
	return err
}

var scpLike = regexp.MustCompile(`^([\w.-]+)@([\w.-]+):(.+)$`)

func (s Source) locate(guard urlguard.Guard) (*url.URL, error) {
	u, err := guard.Parse(scpLike.ReplaceAllString(s.URL, "ssh://$1@$2/$3"), "https", "http", "ssh", "file")
	if err != nil {
		return nil, fmt.Errorf("source_repo_url %w", err)
	}
	if scp := scpLike.FindStringSubmatch(s.URL); scp != nil {
		u.Path = scp[3] // from the user's home, unless it begins with a slash
	}
	if u.RawQuery != "" || u.Fragment != "" || strings.HasPrefix(u.Path, "-") {
		return nil, errors.New("source_repo_url must have no query or fragment, and its path must not begin with a hyphen")
	}
	if err := gitsource.CheckBranch(s.Revision); err != nil {
		return nil, fmt.Errorf("source_target_revision %w", err)
	}
	if u.Scheme == "ssh" {
		if _, err := hostKeys(s.KnownHosts, u); err != nil {
			return nil, err
		}
	}
	switch c := s.Credential; {
	case u.Scheme == "ssh" && (c == nil || c.Provider != "ssh"):
		return nil, errors.New("source_credential_id must name an ssh credential, for a repository that is reached over SSH")
	case c == nil:
		return u, nil
	case u.Scheme != "ssh" && publicHosts[c.Provider] == "":
		return nil, errors.New("source_credential_id must name a github or a gitlab credential")
	}
	if err := s.Credential.checkFor(u); err != nil {
		return nil, fmt.Errorf("source_credential_id %w", err)
	}
	return u, nil
}

// Redact takes the token out of words that came from its server. The credential may be nil.
func (c *Credential) Redact(text string) string {
	if c == nil || c.Token == "" {
		return text
	}
	return strings.ReplaceAll(text, c.Token, "[token]")
}
