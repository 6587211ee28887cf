package e2e

import (
	"bytes"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
)

func TestRoutesForFiles(t *testing.T) {
	t.Parallel()
	p := harness.New(t, shell("Read the brief.", "cat in/brief.txt"))
	p.Up("--sandbox-path", p.Home) // for the repositories that are added later
	origin := commitFiles(t, p, "shop", map[string]string{"README": "one\ntwo\n"})
	s := createOperated(t, p, "--repo-url", origin, "--prompt", "Read the brief.")

	s.step("without a runner", routesNeedARunner)
	s.step("staged files", stagedFilesArrive)
	s.step("workspace", workspaceFiles)
	s.step("large files", largeWorkspaceFiles)
	s.step("no way out", workspaceHasNoWayOut)
	s.step("git", gitRoutes)
	s.step("repos", repoRoutes)
	s.step("a restart", stagedFilesAreCopiedOnce)
}

func routesNeedARunner(t *testing.T, s operated) {
	for command, args := range map[string][]string{
		"workspace list": nil, "workspace get": {"a"}, "workspace put": {"a"}, "workspace delete": {"a"},
		"git status": nil, "git branches": nil, "git configure-remote": {"file:///a"}, "repos list": nil,
		"tasks": nil, "tasks output": {"a"}, "tasks stop": {"a"},
		"interrupt": nil, "capabilities": nil, "mcp status": nil, "reload": nil, "logs": nil,
	} {
		s.refuses("the session is Stopped: start it", command, args...)
	}
	assert.Regexp(t, `(?s)Phase: +Stopped \(NotStarted\).*Since: .*Restarts: +0\nNext step: +Start it with: acpctl session start `+s.id, s.describe())
}

// stagedFilesArrive starts a session whose task is to read in/brief.txt.
func stagedFilesArrive(t *testing.T, s operated) {
	large := filepath.Join(s.Home, "large")
	require.NoError(t, os.WriteFile(large, make([]byte, runnerspec.MaxStagedFile+1), 0o600))
	s.refuses("10 MB", "files upload", "large", "--file", large)
	s.refuses("relative to the workspace", "files upload", "../outside")
	s.refuses("relative to the workspace", "files upload", large)
	s.ctl("draft", "files upload", "in/brief.txt").Succeed()
	s.ctl("Sell hats.", "files upload", "in/brief.txt").Succeed()
	s.refuses("cannot be a directory too", "files upload", "in")
	s.ctl("x", "files upload", "unwanted").Succeed()
	assert.Equal(t, "staged-file/unwanted deleted\n", s.do("files delete", "unwanted"))
	assert.Regexp(t, `^PATH +SIZE +CREATED\nin/brief.txt +10 +\S+\n$`, s.do("files list"))
	assert.Equal(t, "Sell hats.", s.do("files download", "in/brief.txt"))

	s.start()

	assert.Contains(t, s.do("events"), "Sell hats.")
	assert.NoFileExists(t, s.path("unwanted"))
	s.ctl("At once.", "files upload", "in/later.txt").Succeed()
	assert.Equal(t, "At once.", s.do("workspace get", "in/later.txt"))
}

func stagedFilesAreCopiedOnce(t *testing.T, s operated) {
	s.ctl("Changed.", "workspace put", "in/brief.txt").Succeed()
	s.do("workspace delete", "in/later.txt")
	s.stop()
	s.ctl("New.", "files upload", "in/new.txt").Succeed()

	s.start()

	assert.Equal(t, "Changed.", s.do("workspace get", "in/brief.txt"))
	assert.Equal(t, "in/brief.txt\nin/new.txt\n", s.do("workspace list", "in", "-o", "name"))
}

func workspaceFiles(t *testing.T, s operated) {
	const content = "\x00\xff\x1b[2J\r\n"
	for _, name := range []string{"odd/a b?#%2F+ü.txt", "odd/agui/credentials"} {
		assert.Equal(t, "Wrote "+name+".\n", s.ctl(content, "workspace put", name).Succeed())
		assert.FileExists(t, s.path(name))
		assert.Equal(t, content, s.do("workspace get", name))
		s.do("workspace delete", name)
	}
	s.do("workspace put", "odd/empty")
	assert.Empty(t, s.do("workspace get", "odd/empty"))
	assert.Regexp(t, `^PATH +IS_DIR +SIZE +MODIFIED\nodd/agui +true .*\nodd/empty +false +0 `, s.do("workspace list", "odd"))
	s.refuses("not empty", "workspace delete", "odd")
	s.refuses("is a directory", "workspace put", "odd")
	s.refuses("is a directory", "workspace put", "a", "--file", s.Home)

	kept := filepath.Join(s.Home, "kept")
	require.NoError(t, os.WriteFile(kept, []byte("mine"), 0o600))
	assert.Equal(t, 5, s.ctl("", "workspace get", "missing", "--file", kept).Wait())
	held, err := os.ReadFile(kept)
	require.NoError(t, err)
	assert.Equal(t, "mine", string(held))
	require.NoError(t, os.RemoveAll(s.path("odd")))
}

func largeWorkspaceFiles(t *testing.T, s operated) {
	sent, got := filepath.Join(s.Home, "sent"), filepath.Join(s.Home, "got")
	content := bytes.Repeat([]byte(rand.Text()[:25]), runnerspec.MaxWorkspaceFile/25)
	require.NoError(t, os.WriteFile(sent, content, 0o600))

	s.do("workspace put", "large", "--file", sent)
	require.NoError(t, os.Truncate(sent, runnerspec.MaxWorkspaceFile+1))
	s.refuses("100 MB", "workspace put", "large", "--file", sent)
	piped := s.ctl(string(content)+strings.Repeat("x", 20<<20), "workspace put", "large")
	assert.Equal(t, 1, piped.Wait())
	assert.Contains(t, piped.Stderr.String(), "100 MB")
	s.do("workspace get", "large", "--file", got)

	received, err := os.ReadFile(got)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(content, received), "the file was changed")
	require.NoError(t, os.Rename(sent, s.path("large")))
	s.refuses("100 MB", "workspace get", "large")
	s.do("workspace delete", "large")
	assert.NotContains(t, s.do("workspace list"), ".upload")
}

func workspaceHasNoWayOut(t *testing.T, s operated) {
	outside := filepath.Join(s.Home, "outside")
	require.NoError(t, os.Mkdir(outside, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(outside, "file"), []byte("private"), 0o600))
	upward, err := filepath.Rel(s.path("."), outside)
	require.NoError(t, err)
	require.NoError(t, os.Symlink(outside, s.path("absolute")))
	require.NoError(t, os.Symlink(upward, s.path("relative")))
	require.NoError(t, syscall.Mkfifo(s.path("pipe"), 0o600))

	for _, dir := range []string{outside, upward, "absolute", "relative"} {
		for _, command := range []string{"workspace get", "workspace put", "workspace delete"} {
			s.refuses("the workspace", command, dir+"/file")
		}
		s.refuses("the workspace", "workspace list", dir)
		s.refuses("the workspace", "git configure-remote", "file:///a", "--path", dir)
	}
	s.refuses("the workspace", "files upload", "relative/file")
	s.refuses("not an ordinary file", "workspace get", "pipe")
	s.refuses("needs a directory", "workspace list", "pipe")

	assert.NotContains(t, s.do("files list"), "relative", "a file that was refused would fail the next start")
	for _, name := range []string{"absolute", "relative", "pipe"} {
		s.do("workspace delete", name)
	}
	content, err := os.ReadFile(filepath.Join(outside, "file"))
	require.NoError(t, err)
	assert.Equal(t, "private", string(content))
	assert.NoDirExists(t, filepath.Join(outside, ".git"))
}

func gitRoutes(t *testing.T, s operated) {
	s.ctl("one\n2\n3\n", "workspace put", "README").Succeed()
	assert.Regexp(t, `(?s)Branch: +main\nFiles added: +2\n.*Has changes: +true\n.*Total added: +2\nTotal removed: +1\nUncommitted files: +3\n`, s.do("git status"))
	s.Git(s.path("."), "branch", "topic")
	assert.Equal(t, "main\ntopic\n", s.do("git branches"))

	fork := "file://" + filepath.Join(s.Home, "fork")
	assert.Equal(t, "origin is now "+fork+".\n", s.do("git configure-remote", "--url", fork))
	s.refuses("must be an https", "git configure-remote", "ext::true")
	s.refuses("hyphen", "git configure-remote", "--url=--mirror")
	s.refuses("branch", "git configure-remote", fork, "--branch=--force")
	assert.Equal(t, fork+"\n", s.Git(s.path("."), "remote", "get-url", "origin"))
}

func repoRoutes(t *testing.T, s operated) {
	docs := commitFiles(t, s.Platform, "docs", map[string]string{"guide": "Read me."})
	s.do("repos add", "--repo", docs)
	assert.Equal(t, "Read me.", s.do("workspace get", "repos/docs/guide"))
	s.refuses("already", "repos add", docs)
	s.refuses("Cloning", "repos add", docs+"-missing")
	s.refuses("must be an https", "repos add", "ext::true")
	s.refuses("name must be", "repos add", docs, "--name", "../up")
	assert.Regexp(t, `^NAME .*\nshop +\. +main .*\ndocs +repos/docs +main .*\n$`, s.do("repos list"))

	s.ctl("Not pushed.", "workspace put", "repos/docs/draft").Succeed()
	s.do("repos remove", "docs")

	assert.NoDirExists(t, s.path("repos/docs"))
	assert.Equal(t, "shop\n", s.do("repos list", "-o", "name"))
	drafts, err := filepath.Glob(s.path("../*/home/detached/docs-*/draft"))
	require.NoError(t, err)
	assert.Len(t, drafts, 1)
	s.refuses("none named", "repos remove", "docs")
}
