package tools_test

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/internal/providertest"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/tools"
)

const repo = "acme/shop"

func onEachForge(t *testing.T, files map[string]string, test func(t *testing.T, agent agent, fake *providertest.Forge, url string)) {
	for provider, newFake := range map[string]func(dir, token string) *providertest.Forge{"github": providertest.NewGitHub, "gitlab": providertest.NewGitLab} {
		t.Run(provider, func(t *testing.T) {
			fake := newFake(t.TempDir(), token)
			require.NoError(t, fake.AddRepo(t.Context(), repo, files))
			url := serve(t, fake)
			test(t, connect(t, tools.BuiltIn[provider], credential.Credential{Token: token, URL: url}), fake, url)
		})
	}
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	return string(out)
}

func TestAChangeBecomesAPullRequest(t *testing.T) {
	files := map[string]string{"old.txt": "old\n", "bin/run.sh": "#!/bin/sh\n"}
	onEachForge(t, files, func(t *testing.T, agent agent, fake *providertest.Forge, url string) {
		const odd = "new/a b?c#d%2e.txt"
		fake.AddIssue(repo, providertest.Issue{Title: "Not a pull request"})
		agent.ok("create_branch", args{"repo": repo, "branch": "fix/#1"})
		assert.Contains(t, agent.fails("create_branch", args{"repo": repo, "branch": "fix/#1"}), "already exists")
		agent.fails("push_files", args{"repo": repo, "branch": "fix/#1", "message": "No", "delete": []string{"missing"}})
		agent.ok("push_files", args{"repo": repo, "branch": "fix/#1", "message": "Fix it", "delete": []string{"old.txt"}, "files": []args{
			{"path": "bin/run.sh", "content": "#!/bin/bash\n"}, {"path": odd, "content": "odd\n"}, {"path": "empty", "content": ""},
		}})
		assert.Equal(t, "odd\n", agent.ok("get_file", args{"repo": repo, "path": odd, "ref": "fix/#1"}))
		assert.Equal(t, "old\n", agent.ok("get_file", args{"repo": repo, "path": "old.txt"}))

		clone := t.TempDir()
		git(t, clone, "clone", "--branch", "fix/#1", strings.Replace(url, "//", "//anyone:"+token+"@", 1)+"/"+repo, ".")
		assert.Equal(t, "Fix it\nFirst commit\n", git(t, clone, "log", "--format=%s"))
		assert.Regexp(t, `^100755 .*bin/run.sh\n100644 .*empty\n100644 .*new/.*\n$`, git(t, clone, "ls-tree", "-r", "HEAD"))

		agent.ok("create_pull_request", args{"repo": repo, "title": "Fix", "body": "Why", "head": "fix/#1"})
		number := agent.page("list_pull_requests", args{"repo": repo}).Items[0]["number"].(float64)
		agent.ok("comment", args{"repo": repo, "number": number, "pull_request": true, "body": "Ready"})
		assert.Equal(t, []providertest.Issue{{Number: int(number), Title: "Fix", Body: "Why", Head: "fix/#1", Base: "main", Comments: []string{"Ready"}}}, fake.PullRequests(repo))
		pull := agent.page("get_pull_request", args{"repo": repo, "number": number})
		assert.Contains(t, pull.Files, args{"path": "old.txt", "status": "removed", "patch": "@@ -1 +0,0 @@\n-old\n"})
		assert.Len(t, pull.Files, 4)
		assert.Len(t, pull.Comments, 1)
		assert.Len(t, agent.page("list_issues", args{"repo": repo}).Items, 1)
	})
}

func TestIssuesAndCommentsComeInPages(t *testing.T) {
	onEachForge(t, nil, func(t *testing.T, agent agent, fake *providertest.Forge, _ string) {
		fake.AddIssue(repo, providertest.Issue{Closed: true, Comments: []string{strings.Repeat("word ", 100_000)}})
		for range 21 {
			fake.AddIssue(repo, providertest.Issue{Title: "Open"})
			agent.ok("comment", args{"repo": repo, "number": 1, "body": "Me too"})
		}
		assert.Contains(t, agent.page("list_issues", args{"repo": repo}).Next, "page=2")
		last := agent.page("list_issues", args{"repo": repo, "page": 2})
		assert.Len(t, last.Items, 1)
		assert.Empty(t, last.Next)
		assert.Len(t, agent.page("list_issues", args{"repo": repo, "state": "closed"}).Items, 1)

		first := agent.page("get_issue", args{"repo": repo, "number": 1})
		assert.Contains(t, first.Next, "page=2")
		assert.Contains(t, first.Comments[0]["body"], "word [cut: ")
		assert.Equal(t, "Me too", first.Comments[19]["body"])
		assert.Len(t, agent.page("get_issue", args{"repo": repo, "number": 1, "page": 2}).Comments, 2)
	})
}

func TestALargeFileComesInParts(t *testing.T) {
	line := strings.Repeat("x", 1023) + "\n"
	onEachForge(t, map[string]string{"dir/large": strings.Repeat(line, 1100), "binary": "\x00"}, func(t *testing.T, agent agent, _ *providertest.Forge, _ string) {
		assert.Equal(t, strings.Repeat(line, 48)+"[cut: call again with start_line=49]", agent.ok("get_file", args{"repo": repo, "path": "dir/large"}))
		assert.Equal(t, line, agent.ok("get_file", args{"repo": repo, "path": "dir/large", "start_line": 1100}))
		assert.Contains(t, agent.fails("get_file", args{"repo": repo, "path": "binary"}), "not UTF-8 text")
		agent.fails("get_file", args{"repo": repo, "path": "dir"})
	})
}

func TestNamesCannotSteerARequest(t *testing.T) {
	url := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was requested", r.URL) }))
	as := func(provider string) agent {
		return connect(t, tools.BuiltIn[provider], credential.Credential{Token: token, URL: url, OAuth: true})
	}
	for _, forge := range []agent{as("github"), as("gitlab")} {
		for _, bad := range []string{"..", "a/..", "../../user", "/user", "a//b", url + "/a", "a/b\n"} {
			forge.fails("list_issues", args{"repo": bad})
			forge.fails("get_file", args{"repo": repo, "path": bad})
			forge.fails("create_branch", args{"repo": repo, "branch": "new", "from": bad})
			forge.fails("push_files", args{"repo": repo, "branch": bad, "message": "m", "delete": []string{"a"}})
			forge.fails("push_files", args{"repo": repo, "branch": "main", "message": "m", "files": []args{{"path": bad, "content": ""}}})
		}
		for _, bad := range []string{"a/b?c", "a/b#c", "a/%2e%2e"} {
			forge.fails("list_issues", args{"repo": bad})
		}
	}
	as("github").fails("list_issues", args{"repo": "a/b/keys"})
	for _, bad := range []string{"..", "OPS-1/watchers", "OPS-1?a", url} {
		as("jira").fails("get_issue", args{"key": bad})
		as("google").fails("read", args{"id": bad})
	}
}
