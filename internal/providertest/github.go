package providertest

import (
	"cmp"
	"net/http"
	"path"
	"strings"
)

// NewGitHub returns a GitHub Enterprise Server that keeps its repositories in dir.
func NewGitHub(dir, token string) *Forge {
	f := &Forge{
		Gate: Gate{token: token}, dir: dir, api: http.NewServeMux(), issues: map[string][]*Issue{}, sharedNumbers: true, apiToken: bearer,
		repoName: func(r *http.Request) string { return r.PathValue("owner") + "/" + r.PathValue("name") },
	}
	route := func(method, path string, handle func(*call) any) {
		f.route(method+" /api/v3/repos/{owner}/{name}"+path, handle)
	}
	route("GET", "", func(*call) any { return object{"default_branch": "main"} })
	route("GET", "/contents/{path...}", githubContents)
	route("GET", "/commits/{ref...}", func(c *call) any { return []byte(c.resolve(c.PathValue("ref"))) })
	route("GET", "/git/blobs/{sha}", func(c *call) any { return []byte(c.run("", "cat-file", "blob", c.resolve(c.PathValue("sha")))) })
	route("GET", "/git/ref/{ref...}", func(c *call) any { return object{"object": object{"sha": c.resolve("refs/" + c.PathValue("ref"))}} })
	route("GET", "/git/commits/{sha}", func(c *call) any { return object{"tree": object{"sha": c.resolve(c.PathValue("sha") + "^{tree}")}} })
	route("GET", "/git/trees/{sha}", githubTree)
	route("POST", "/git/trees", githubCreateTree)
	route("POST", "/git/commits", githubCreateCommit)
	route("POST", "/git/refs", githubCreateRef)
	route("PATCH", "/git/refs/heads/{branch...}", githubUpdateRef)

	route("GET", "/issues", func(c *call) any { return c.page(each(c.inState(f.issues[c.repo], githubState), c.githubIssue)) })
	route("GET", "/issues/{number}", func(c *call) any { return c.githubIssue(c.find(f.issues[c.repo])) })
	route("GET", "/issues/{number}/comments", func(c *call) any {
		return c.page(each(c.find(f.issues[c.repo]).Comments, func(body string) object { return object{"body": body, "user": object{"login": "octocat"}} }))
	})
	route("POST", "/issues/{number}/comments", func(c *call) any { return object{"id": c.comment(c.find(f.issues[c.repo]))} })
	route("GET", "/pulls", func(c *call) any { return c.page(each(c.inState(f.ofKind(c.repo, true), githubState), c.githubPull)) })
	route("GET", "/pulls/{number}", func(c *call) any { return c.githubPull(c.find(f.ofKind(c.repo, true))) })
	route("GET", "/pulls/{number}/files", func(c *call) any {
		statuses := map[string]string{"A": "added", "D": "removed"}
		return c.page(each(c.changes(c.find(f.ofKind(c.repo, true))), func(file change) object {
			return object{"filename": file.path, "status": cmp.Or(statuses[file.status], "modified"), "patch": file.patch}
		}))
	})
	route("POST", "/pulls", func(c *call) any {
		var in Issue
		c.decode(&in)
		return c.githubPull(f.openPull(c, &in))
	})
	return f
}

func githubState(issue *Issue) string {
	if issue.Closed {
		return "closed"
	}
	return "open"
}

func (c *call) githubIssue(issue *Issue) object {
	shown := object{
		"number": issue.Number, "title": issue.Title, "body": issue.Body, "state": githubState(issue),
		"user": object{"login": "octocat"}, "html_url": c.webURL("issues", issue.Number),
	}
	if issue.isPull() {
		shown["pull_request"] = object{}
	}
	return shown
}

func (c *call) githubPull(pull *Issue) object {
	shown := c.githubIssue(pull)
	shown["html_url"], shown["head"], shown["base"] = c.webURL("pull", pull.Number), object{"ref": pull.Head}, object{"ref": pull.Base}
	return shown
}

func githubContents(c *call) any {
	ref, name := cmp.Or(c.FormValue("ref"), "main"), c.PathValue("path")
	if c.mode(ref, name) == "040000" {
		return []object{}
	}
	content := c.read(ref, name)
	file := object{"type": "file", "name": path.Base(name), "sha": c.resolve(ref + ":" + name), "encoding": "base64", "content": []byte(content)}
	if len(content) > 1<<20 {
		file["encoding"], file["content"] = "none", ""
	}
	return file
}

func githubTree(c *call) any {
	entries := []object{}
	for line := range strings.SplitSeq(c.run("", "ls-tree", "-z", c.resolve(c.PathValue("sha"))), "\x00") {
		if about, name, ok := strings.Cut(line, "\t"); ok {
			fields := strings.Fields(about)
			entries = append(entries, object{"path": name, "mode": fields[0], "type": fields[1], "sha": fields[2]})
		}
	}
	return object{"tree": entries}
}

func githubCreateTree(c *call) any {
	var in struct {
		Base string `json:"base_tree"`
		Tree []struct {
			Path, Mode string
			Content    *string
		}
	}
	c.decode(&in)
	var edits []edit
	for _, entry := range in.Tree {
		if entry.Content == nil && c.mode(in.Base, entry.Path) == "" {
			c.fail("GitRPC::BadObjectState")
		}
		edits = append(edits, edit{entry.Path, entry.Mode, entry.Content})
	}
	return object{"sha": c.writeTree(in.Base, edits)}
}

func githubCreateCommit(c *call) any {
	var in struct {
		Message, Tree string
		Parents       []string
	}
	c.decode(&in)
	return object{"sha": c.commit(in.Tree, in.Message, in.Parents...)}
}

func githubCreateRef(c *call) any {
	var in struct{ Ref, SHA string }
	c.decode(&in)
	c.move(strings.TrimPrefix(in.Ref, "refs/heads/"), in.SHA, "")
	return object{"ref": in.Ref, "object": object{"sha": in.SHA}}
}

func githubUpdateRef(c *call) any {
	var in struct{ SHA string }
	c.decode(&in)
	old := c.resolve("refs/heads/" + c.PathValue("branch"))
	c.line("merge-base", "--is-ancestor", old, c.resolve(in.SHA))
	c.move(c.PathValue("branch"), in.SHA, old)
	return object{"object": object{"sha": in.SHA}}
}
