package sidecar

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/runnerd/redact"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
)

const fetchRefs = "/info/refs?service=git-upload-pack"

// startGitProxy returns a proxy for a host whose repositories are under /forge.
func startGitProxy(t *testing.T, host http.HandlerFunc) (url string) {
	t.Helper()
	keeper := &keeper{secrets: redact.New()}
	keeper.hold(credential.Credential{Token: secret, URL: start(t, host) + "/forge/api/v3"}, "")
	return start(t, (&gitProxy{provider: "github", keeper: keeper}).ServeHTTP) + "/github/git/"
}

func TestTheGitProxyPassesOnlyAFetch(t *testing.T) {
	url := startGitProxy(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the host got %s", r.URL) })

	for _, path := range []string{"../admin", "a/../../b", "a/%2e%2e/b", "a%2fb", "/b", "a//b", "a@b", "a:b", "a/b?x=", ""} {
		assert.Equal(t, http.StatusNotFound, send(t, http.MethodGet, url+path+fetchRefs, "").StatusCode, path)
	}
	for path, method := range map[string]string{
		"/info/refs?service=git-receive-pack": http.MethodGet, fetchRefs + "&service=git-receive-pack": http.MethodGet,
		"/git-receive-pack": http.MethodPost, "/git-upload-pack?x": http.MethodPost, "/git-upload-pack": http.MethodDelete,
	} {
		assert.Contains(t, textOf(t, send(t, method, url+"a/b.git"+path, "")), "mcp__github__push_files", path)
	}
}

func TestTheGitProxyShowsOnlyGitsOwnAnswers(t *testing.T) {
	elsewhere := start(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another host got %s", r.URL) })
	url := startGitProxy(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		assert.Equal(t, secret, password)
		w.Header().Set("X-Echo", password)
		switch r.URL.Path {
		case "/forge/new/info/refs":
			w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
			fmt.Fprint(w, "refs")
		case "/forge/renamed/info/refs":
			http.Redirect(w, r, "/forge/new"+fetchRefs, http.StatusMovedPermanently)
		case "/forge/moved/info/refs":
			http.Redirect(w, r, elsewhere+"/forge/new"+fetchRefs, http.StatusFound)
		case "/forge/beside/info/refs":
			http.Redirect(w, r, "/forgery/new"+fetchRefs, http.StatusFound)
		case "/forge/denied/info/refs":
			http.Error(w, password, http.StatusUnauthorized)
		default:
			fmt.Fprint(w, password)
		}
	})

	assert.Equal(t, "/github/git/new"+fetchRefs, send(t, http.MethodGet, url+"renamed"+fetchRefs, "").Header.Get("Location"))
	for repo, want := range map[string]string{
		"new": "refs", "moved": "only to its own host", "beside": "only to its own host", "denied": "refused the credential", "page": "no answer that git would understand",
	} {
		res := send(t, http.MethodGet, url+repo+fetchRefs, "")
		text := textOf(t, res)
		assert.Contains(t, text, want, repo)
		assert.Empty(t, res.Header.Get("Location"), repo)
		assert.NotContains(t, fmt.Sprint(text, res.Header), secret, repo)
	}
}
