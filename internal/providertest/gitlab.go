package providertest

import (
	"cmp"
	"net/http"
)

// NewGitLab returns a GitLab that keeps its repositories in dir.
func NewGitLab(dir, token string) *Forge {
	f := &Forge{
		Gate: Gate{token: token}, dir: dir, api: http.NewServeMux(), issues: map[string][]*Issue{},
		apiToken: func(r *http.Request) string { return cmp.Or(r.Header.Get("Private-Token"), bearer(r)) },
		repoName: func(r *http.Request) string { return r.PathValue("project") },
	}
	route := func(method, path string, handle func(*call) any) {
		f.route(method+" /api/v4/projects/{project}"+path, handle)
	}
	route("GET", "", func(*call) any { return object{"default_branch": "main"} })
	route("HEAD", "/repository/files/{path}", func(c *call) any { return c.read(c.FormValue("ref"), c.PathValue("path")) })
	route("GET", "/repository/files/{path}/raw", func(c *call) any {
		return []byte(c.read(cmp.Or(c.FormValue("ref"), "main"), c.PathValue("path")))
	})
	route("POST", "/repository/branches", gitlabCreateBranch)
	route("POST", "/repository/commits", gitlabCreateCommit)

	for kind, pulls := range map[string]bool{"/issues": false, "/merge_requests": true} {
		route("GET", kind, func(c *call) any { return c.page(each(c.inState(f.ofKind(c.repo, pulls), gitlabState), c.gitlabIssue)) })
		route("GET", kind+"/{number}", func(c *call) any { return c.gitlabIssue(c.find(f.ofKind(c.repo, pulls))) })
		route("GET", kind+"/{number}/notes", func(c *call) any {
			return c.page(each(c.find(f.ofKind(c.repo, pulls)).Comments, func(body string) object {
				return object{"body": body, "author": object{"username": "tanuki"}}
			}))
		})
		route("POST", kind+"/{number}/notes", func(c *call) any { return object{"id": c.comment(c.find(f.ofKind(c.repo, pulls)))} })
	}
	route("GET", "/merge_requests/{number}/diffs", func(c *call) any {
		return c.page(each(c.changes(c.find(f.ofKind(c.repo, true))), func(file change) object {
			return object{"new_path": file.path, "new_file": file.status == "A", "deleted_file": file.status == "D", "diff": file.patch}
		}))
	})
	route("POST", "/merge_requests", func(c *call) any {
		var in struct {
			Title, Description string
			Source             string `json:"source_branch"`
			Target             string `json:"target_branch"`
		}
		c.decode(&in)
		return c.gitlabIssue(f.openPull(c, &Issue{Title: in.Title, Body: in.Description, Head: in.Source, Base: in.Target}))
	})
	return f
}

func gitlabState(issue *Issue) string {
	if issue.Closed {
		return "closed"
	}
	return "opened"
}

func (c *call) gitlabIssue(issue *Issue) object {
	shown := object{
		"id": 1000 + issue.Number, "iid": issue.Number, "title": issue.Title, "description": issue.Body, "state": gitlabState(issue),
		"author": object{"username": "tanuki"}, "web_url": c.webURL("-/issues", issue.Number),
	}
	if issue.isPull() {
		shown["web_url"], shown["source_branch"], shown["target_branch"] = c.webURL("-/merge_requests", issue.Number), issue.Head, issue.Base
	}
	return shown
}

func gitlabCreateBranch(c *call) any {
	var in struct{ Branch, Ref string }
	c.decode(&in)
	commit := c.resolve(in.Ref)
	c.move(in.Branch, commit, "")
	return object{"name": in.Branch, "commit": object{"id": commit}}
}

func gitlabCreateCommit(c *call) any {
	var in struct {
		Branch  string
		Message string `json:"commit_message"`
		Actions []struct {
			Action  string
			Path    string `json:"file_path"`
			Content *string
		}
	}
	c.decode(&in)
	parent := c.resolve("refs/heads/" + in.Branch)
	var edits []edit
	for _, action := range in.Actions {
		mode := c.mode(parent, action.Path)
		if exists := mode != ""; exists == (action.Action == "create") {
			c.fail("cannot %s %s", action.Action, action.Path)
		}
		edits = append(edits, edit{action.Path, cmp.Or(mode, "100644"), action.Content})
	}
	commit := c.commit(c.writeTree(parent, edits), in.Message, parent)
	c.move(in.Branch, commit, parent)
	return object{"id": commit}
}
