// Package gittest serves a real git repository on loopback, over HTTP, HTTPS and SSH.
package gittest

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Repository has the branch main. It goes when its test ends.
type Repository struct {
	Dir string
	t   testing.TB
}

// Files maps paths to contents. An empty content deletes the file, and "-> target" makes it a link.
type Files map[string]string

var environ = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}

// New returns a repository with no commit.
func New(t testing.TB) *Repository {
	r := &Repository{Dir: t.TempDir(), t: t}
	r.Git("init", "--quiet", "--initial-branch=main", "--template=")
	return r
}

// Git runs git in the repository, and returns its output.
func (r *Repository) Git(args ...string) string {
	r.t.Helper()
	options := []string{"-C", r.Dir, "-c", "user.name=Test", "-c", "user.email=test@localhost", "-c", "maintenance.auto=false"}
	cmd := exec.CommandContext(r.t.Context(), "git", append(options, args...)...)
	cmd.Env = environ
	out, err := cmd.CombinedOutput()
	require.NoError(r.t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

// Commit changes files, and returns the new commit's id.
func (r *Repository) Commit(files Files) string {
	r.t.Helper()
	for name, content := range files {
		name = filepath.Join(r.Dir, name)
		require.NoError(r.t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(r.t, os.RemoveAll(name))
		if target, link := strings.CutPrefix(content, "-> "); link {
			require.NoError(r.t, os.Symlink(target, name))
		} else if content != "" {
			require.NoError(r.t, os.WriteFile(name, []byte(content), 0o600))
		}
	}
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message=Change the fleet")
	return r.Git("rev-parse", "HEAD")
}

// Path is where Handler has the repository.
const Path = "/fleet.git"

// Handler is git http-backend. Unless password is empty, it demands that.
func (r *Repository) Handler(password string) http.Handler {
	git, err := exec.LookPath("git")
	require.NoError(r.t, err)
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Root: Path,
		Env: append([]string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + filepath.Join(r.Dir, ".git")}, environ...),
	}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if _, sent, _ := req.BasicAuth(); sent != password {
			http.Error(w, "wrong password: "+sent, http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, req)
	})
}

// Serve returns the URL of a server of Handler, which lasts as long as the test.
func (r *Repository) Serve(password string) string {
	server := httptest.NewServer(r.Handler(password))
	r.t.Cleanup(server.Close)
	return server.URL + Path
}
