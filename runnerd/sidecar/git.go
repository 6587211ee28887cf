package sidecar

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/ambient-fleet/ambient/runnerd/door"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
)

// gitUser is the name that GitLab wants with an OAuth token. With any other token, neither it nor GitHub minds.
const gitUser = "oauth2"

var (
	publicGit = map[string]string{"github": "https://github.com", "gitlab": "https://gitlab.com"}
	apiSuffix = regexp.MustCompile(`(/api/v[34])?/*$`)
	gitRoute  = regexp.MustCompile(`^((?:[\w.+~-]+/)+)(info/refs|git-upload-pack|git-receive-pack)$`)
)

// gitOrigin returns where a credential's repositories are, ending in a slash, or nil if its provider has none.
func gitOrigin(provider string, c credential.Credential) *url.URL {
	origin, err := url.Parse(apiSuffix.ReplaceAllString(cmp.Or(c.URL, publicGit[provider]), "") + "/")
	if err != nil || publicGit[provider] == "" {
		return nil
	}
	if origin.Host == "api.github.com" {
		origin.Host = "github.com"
	}
	return origin
}

// gitProxy lets git fetch from the credential's own host. It knows only the two requests that a fetch makes.
type gitProxy struct {
	provider string
	keeper   *keeper
}

func (g *gitProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	prefix := "/" + g.provider + door.GitPath
	path := strings.TrimPrefix(r.URL.EscapedPath(), prefix)
	route := gitRoute.FindStringSubmatch(path)
	switch {
	case route == nil || slices.Contains(strings.Split(path, "/"), ".."):
		refuseGit(w, http.StatusNotFound, "Only git clone and git fetch work here.")
		return
	case route[2] == "git-upload-pack" && r.Method == http.MethodPost && r.URL.RawQuery == "":
	case route[2] == "info/refs" && r.Method == http.MethodGet && r.URL.RawQuery == "service=git-upload-pack":
	default:
		refuseGit(w, http.StatusForbidden, "git push does not work in this session. Use the tools mcp__%[1]s__create_branch, mcp__%[1]s__push_files and mcp__%[1]s__create_pull_request.", g.provider)
		return
	}
	held, err := g.keeper.get(r.Context())
	if err != nil {
		refuseGit(w, http.StatusForbidden, "%v", err)
		return
	}
	origin := gitOrigin(g.provider, held.Credential)
	if origin == nil {
		refuseGit(w, http.StatusNotFound, "%s has no git repositories.", g.provider)
		return
	}
	_ = http.NewResponseController(w).EnableFullDuplex()
	(&httputil.ReverseProxy{
		FlushInterval: -1,
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL, p.Out.Host = origin.ResolveReference(&url.URL{Path: path, RawQuery: r.URL.RawQuery}), ""
			p.Out.Header = only(r.Header, "Accept", "Content-Type", "Content-Encoding", "Git-Protocol", "User-Agent")
			p.Out.SetBasicAuth(gitUser, held.Token)
		},
		ModifyResponse: func(res *http.Response) error { return screenGit(res, origin, prefix) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			refuseGit(w, http.StatusBadGateway, "%s: %s", origin.Host, g.keeper.secrets.Hide(err.Error()))
		},
	}).ServeHTTP(w, r)
}

// screenGit passes only git's own answers, and turns a redirect within the origin into one within the proxy.
func screenGit(res *http.Response, origin *url.URL, prefix string) error {
	location, _ := res.Location()
	res.Header = only(res.Header, "Content-Type", "Cache-Control")
	switch status := res.StatusCode; {
	case status == http.StatusOK && strings.HasPrefix(res.Header.Get("Content-Type"), "application/x-git-upload-pack-"):
		return nil
	case status/100 == 3 && location != nil:
		rest, within := strings.CutPrefix(location.String(), origin.String())
		if !within {
			return fmt.Errorf("it redirects to %s, and the credential goes only to its own host", location.Host)
		}
		res.Header.Set("Location", prefix+rest)
		_ = res.Body.Close()
		res.Body, res.ContentLength = http.NoBody, 0
		return nil
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf("it refused the credential (%d): have its token replaced, or given access to this repository", status)
	case status == http.StatusNotFound:
		return fmt.Errorf("it has no such repository, or none that the credential may read (%d)", status)
	}
	return fmt.Errorf("it gave no answer that git would understand (%d)", res.StatusCode)
}

// refuseGit answers in plain text, which git shows.
func refuseGit(w http.ResponseWriter, status int, format string, args ...any) {
	http.Error(w, fmt.Sprintf(format, args...), status)
}

func only(header http.Header, names ...string) http.Header {
	kept := http.Header{}
	for _, name := range names {
		if values := header.Values(name); values != nil {
			kept[name] = values
		}
	}
	return kept
}
