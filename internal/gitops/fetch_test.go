package gitops_test

import (
	"bytes"
	"compress/zlib"
	"crypto/x509"
	"encoding/binary"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/internal/gitops"
	"github.com/ambient-fleet/ambient/internal/gitops/gittest"
	"github.com/ambient-fleet/ambient/internal/urlguard"
)

var local = urlguard.Guard{Allowed: urlguard.Loopback, Files: true}

func overSSH(served gittest.SSH) gitops.Source {
	key := &gitops.Credential{Provider: "ssh", URL: served.Origin, Token: served.PrivateKey}
	return gitops.Source{URL: served.URL, Revision: "main", KnownHosts: served.KnownHosts, Credential: key}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestEveryKindOfRevisionIsFetchedOverEveryTransport(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	ids := map[string]string{"old": repo.Commit(gittest.Files{"a": "old"}), "tagged": repo.Commit(gittest.Files{"a": "tagged"})}
	repo.Git("tag", "--annotate", "--message=One", "v1")
	repo.Git("branch", "release/v1")
	ids["new"] = repo.Commit(gittest.Files{"a": "new"})
	repo.Git("branch", ids["old"]) // it must not stand in for the commit
	secure := httptest.NewTLSServer(repo.Handler("s3cret"))
	t.Cleanup(secure.Close)
	guard := local
	guard.RootCAs = x509.NewCertPool()
	guard.RootCAs.AddCert(secure.Certificate())

	for _, source := range []gitops.Source{
		{URL: secure.URL + gittest.Path, Credential: &gitops.Credential{Provider: "gitlab", URL: secure.URL + "/api/v4", Token: "s3cret"}},
		overSSH(repo.ServeSSH()), {URL: "file://" + repo.Dir},
	} {
		for revision, want := range map[string]string{
			"main": "new", "HEAD": "new", "v1": "tagged", "release/v1": "tagged", ids["new"]: "new", ids["old"]: "old", ids["old"][:8]: "old",
		} {
			source.Revision = revision
			commit, err := source.Fetch(t.Context(), guard)
			require.NoError(t, err, "%s at %s", source.URL, revision)
			content, err := fs.ReadFile(commit.Files, "a")
			require.NoError(t, err)
			assert.Equal(t, []string{ids[want], want}, []string{commit.ID, string(content)}, "%s at %s", source.URL, revision)
		}
		for _, source.Revision = range []string{"absent", "0000000"} {
			_, err := source.Fetch(t.Context(), guard)
			assert.ErrorContains(t, err, "no branch, tag or commit")
		}
	}
}

func TestNoLinkLeadsOutOfACommit(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	source := gitops.Source{URL: repo.Serve(""), Revision: "main"}
	repo.Commit(gittest.Files{"base/a": "inside", "overlay/base": "-> ../base", "overlay/a": "-> base/a"})
	commit, err := source.Fetch(t.Context(), local)
	require.NoError(t, err)
	require.NoError(t, fstest.TestFS(commit.Files, "base/a", "overlay/a"))
	content, err := fs.ReadFile(commit.Files, "overlay/a")
	require.NoError(t, err)
	assert.Equal(t, "inside", string(content))

	repo.Commit(gittest.Files{"absolute": "-> " + repo.Dir + "/base/a", "up": "-> ..", "base/top": "-> ..", "twice": "-> base/top/../a", "loop": "-> loop"})
	commit, err = source.Fetch(t.Context(), local)
	require.NoError(t, err)
	for name, want := range map[string]string{"absolute": "outside", "up/a": "outside", "twice": "outside", "loop": "circle", "../a": "invalid"} {
		_, err := fs.ReadFile(commit.Files, name)
		assert.ErrorContains(t, err, want, name)
	}
}

func TestSSHChecksTheHostAndTheGuard(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit(gittest.Files{"a": "a"})
	served, other := repo.ServeSSH(), repo.ServeSSH()
	host, _, _ := strings.Cut(served.KnownHosts, " ")
	_, otherKey, _ := strings.Cut(other.KnownHosts, " ")
	for want, change := range map[string]func(*gittest.SSH){
		"is not in source_known_hosts":          func(s *gittest.SSH) { s.KnownHosts = host + " " + otherKey },
		"source_known_hosts must hold the keys": func(s *gittest.SSH) { s.KnownHosts = "" },
		"as ssh-keyscan prints them":            func(s *gittest.SSH) { s.KnownHosts = other.KnownHosts },
		"unable to authenticate":                func(s *gittest.SSH) { s.PrivateKey = other.PrivateKey },
		"must be a private key":                 func(s *gittest.SSH) { s.PrivateKey = "s3cret" },
		"sent only to its own url":              func(s *gittest.SSH) { s.Origin = other.Origin },
		"no such repository":                    func(s *gittest.SSH) { s.URL += "'x" },
	} {
		changed := served
		change(&changed)
		_, err := overSSH(changed).Fetch(t.Context(), local)
		assert.ErrorContains(t, err, want)
	}

	byName := strings.NewReplacer("127.0.0.1", "localhost").Replace
	_, err := overSSH(gittest.SSH{
		Origin: byName(served.Origin), URL: byName(served.URL), KnownHosts: byName(served.KnownHosts), PrivateKey: served.PrivateKey,
	}).Fetch(t.Context(), urlguard.Guard{})
	assert.ErrorContains(t, err, "is not a public address")
}

func TestATokenGoesOnlyToItsHostAndIntoNoMessage(t *testing.T) {
	t.Parallel()
	var strayed atomic.Bool
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { strayed.Store(true) })
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, token, _ := r.BasicAuth()
		switch strings.Split(r.URL.Path, "/")[1] {
		case "moved":
			http.Redirect(w, r, elsewhere+r.URL.RequestURI(), http.StatusFound)
		case "denied":
			http.Error(w, token, http.StatusForbidden)
		case "broken":
			http.Error(w, token, http.StatusBadGateway)
		default:
			fmt.Fprintf(w, "%04xERR %s", 8+len(token), token)
		}
	})
	for url, want := range map[string]string{
		elsewhere + "/fleet": "sent only to its own url", home + "/moved": "nothing is sent on to another host",
		home + "/denied": "access was refused", home + "/broken": "status 502", home + "/echo": "[token]",
	} {
		source := gitops.Source{URL: url, Revision: "main", Credential: &gitops.Credential{Provider: "github", URL: home, Token: "s3cret"}}
		_, err := source.Fetch(t.Context(), local)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "s3cret")
	}
	assert.False(t, strayed.Load())
}

// Check connects to nothing.
func TestACredentialFitsOnlyItsOwnOrigin(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		provider, home, url string
		fits                bool
	}{
		{"github", "", "https://GitHub.com:443/a/b", true},
		{"github", "https://api.github.com/", "https://github.com/a/b", true},
		{"github", "", "http://github.com/a/b", false},
		{"github", "", "https://github.com.example.com/a/b", false},
		{"gitlab", "", "https://github.com/a/b", false},
		{"gitlab", "https://example.com", "https://example.com:8443/a/b", false},
		{"jira", "https://example.com", "https://example.com/a/b", false},
		{"github", "", "git@github.com:a/b.git", false},
	} {
		err := gitops.Source{URL: c.url, Credential: &gitops.Credential{Provider: c.provider, URL: c.home}}.Check(urlguard.Guard{})
		assert.Equal(t, c.fits, err == nil, "%v: %v", c, err)
	}
}

func TestASmallPackThatDeclaresTooMuchIsRefused(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit(gittest.Files{"a": "a"})
	backend := repo.Handler("")
	const blob, refDelta, huge = 3, 7, 1 << 30
	entry := func(kind byte, size uint64, base, content []byte) []byte {
		packed := bytes.NewBuffer(append(binary.AppendUvarint([]byte{0x80 | kind<<4 | byte(size&15)}, size>>4), base...))
		deflate := zlib.NewWriter(packed)
		_, _ = deflate.Write(content)
		require.NoError(t, deflate.Close())
		return packed.Bytes()
	}
	delta := binary.AppendUvarint([]byte{1}, huge)

	for _, object := range [][]byte{entry(blob, huge, nil, nil), entry(refDelta, uint64(len(delta)), make([]byte, 20), delta)} {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				backend.ServeHTTP(w, r)
				return
			}
			_, _ = w.Write(append([]byte("00000008NAK\nPACK\x00\x00\x00\x02\x00\x00\x00\x01"), object...))
		})
		_, err := gitops.Source{URL: url + gittest.Path, Revision: "main"}.Fetch(t.Context(), local)
		assert.ErrorContains(t, err, "over the limit")
	}
}
