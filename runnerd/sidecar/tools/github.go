package tools

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
)

func connectGitHub(_ context.Context, with credential.Credential) (forge, error) {
	api, err := newService("GitHub", githubAPI(with.URL), header("Authorization", "Bearer "+with.Token))
	if err != nil {
		return nil, err
	}
	client, err := github.NewClient(github.WithHTTPClient(api.client()), github.WithURLs(new(api.base.String()+"/"), nil), github.WithDisableRateLimitCheck())
	return func(repo string) (repository, error) {
		owner, name, _ := strings.Cut(repo, "/")
		if strings.Contains(name, "/") {
			return nil, badRepo(repo)
		}
		return githubRepo{client, owner, name}, nil
	}, err
}

// githubSite returns the address of the web site that a credential's URL means.
func githubSite(address string) string {
	site := strings.TrimSuffix(strings.TrimRight(address, "/"), "/api/v3")
	if site == "" || site == "https://api.github.com" {
		return "https://github.com"
	}
	return site
}

func githubAPI(address string) string {
	if site := githubSite(address); site != "https://github.com" {
		return site + "/api/v3"
	}
	return "https://api.github.com"
}

type githubRepo struct {
	*github.Client
	owner, name string
}

func githubPage(page int) github.ListOptions {
	return github.ListOptions{Page: page, PerPage: pageSize}
}

func (r githubRepo) defaultBranch(ctx context.Context) (string, error) {
	repo, _, err := r.Repositories.Get(ctx, r.owner, r.name)
	return repo.GetDefaultBranch(), err
}

func (r githubRepo) file(ctx context.Context, path, ref string) ([]byte, error) {
	file, _, _, err := r.Repositories.GetContents(ctx, r.owner, r.name, path, &github.RepositoryContentGetOptions{Ref: ref})
	switch {
	case err != nil:
		return nil, err
	case file.GetType() != "file":
		return nil, fmt.Errorf("%s is a %s: name a file", path, cmp.Or(file.GetType(), "directory"))
	case file.GetEncoding() == "none": // over 1 MB
		content, _, err := r.Git.GetBlobRaw(ctx, r.owner, r.name, file.GetSHA())
		return content, err
	}
	content, err := file.GetContent()
	return []byte(content), err
}

func githubIssue(i *github.Issue) issue {
	return issue{
		Number: i.GetNumber(), Title: i.GetTitle(), State: i.GetState(), Author: i.GetUser().GetLogin(),
		Labels: each(i.Labels, (*github.Label).GetName), URL: i.GetHTMLURL(), Body: i.GetBody(),
	}
}

func githubPull(p *github.PullRequest) issue {
	pull := issue{
		Number: p.GetNumber(), Title: p.GetTitle(), State: p.GetState(), Author: p.GetUser().GetLogin(),
		Labels: each(p.Labels, (*github.Label).GetName), URL: p.GetHTMLURL(), Body: p.GetBody(),
		Head: p.GetHead().GetRef(), Base: p.GetBase().GetRef(),
	}
	if p.MergedAt != nil {
		pull.State = "merged"
	}
	return pull
}

func (r githubRepo) issues(ctx context.Context, state string, page int) ([]issue, int, error) {
	issues, response, err := r.Issues.ListByRepo(ctx, r.owner, r.name, &github.IssueListByRepoOptions{State: state, ListOptions: githubPage(page)})
	if err != nil {
		return nil, 0, err
	}
	return each(slices.DeleteFunc(issues, (*github.Issue).IsPullRequest), githubIssue), response.NextPage, nil
}

func (r githubRepo) issue(ctx context.Context, number int) (issue, error) {
	found, _, err := r.Issues.Get(ctx, r.owner, r.name, number)
	if err != nil {
		return issue{}, err
	}
	return githubIssue(found), nil
}

func (r githubRepo) pullRequests(ctx context.Context, state string, page int) ([]issue, int, error) {
	pulls, response, err := r.PullRequests.List(ctx, r.owner, r.name, &github.PullRequestListOptions{State: state, ListOptions: githubPage(page)})
	if err != nil {
		return nil, 0, err
	}
	return each(pulls, githubPull), response.NextPage, nil
}

func (r githubRepo) pullRequest(ctx context.Context, number int) (issue, error) {
	pull, _, err := r.PullRequests.Get(ctx, r.owner, r.name, number)
	if err != nil {
		return issue{}, err
	}
	return githubPull(pull), nil
}

func (r githubRepo) changes(ctx context.Context, number, page int) ([]change, int, error) {
	files, response, err := r.PullRequests.ListFiles(ctx, r.owner, r.name, number, new(githubPage(page)))
	if err != nil {
		return nil, 0, err
	}
	return each(files, func(f *github.CommitFile) change { return change{f.GetFilename(), f.GetStatus(), f.GetPatch()} }), response.NextPage, nil
}

func (r githubRepo) comments(ctx context.Context, number int, _ bool, page int) ([]comment, int, error) {
	comments, response, err := r.Issues.ListComments(ctx, r.owner, r.name, number, &github.IssueListCommentsOptions{ListOptions: githubPage(page)})
	if err != nil {
		return nil, 0, err
	}
	return each(comments, func(c *github.IssueComment) comment {
		return comment{c.GetUser().GetLogin(), c.GetCreatedAt().Format(time.RFC3339), c.GetBody()}
	}), response.NextPage, nil
}

func (r githubRepo) comment(ctx context.Context, number int, _ bool, body string) error {
	_, _, err := r.Issues.CreateComment(ctx, r.owner, r.name, number, github.IssueCommentRequest{Body: body})
	return err
}

func (r githubRepo) createBranch(ctx context.Context, branch, from string) (string, error) {
	commit, _, err := r.Repositories.GetCommitSHA1(ctx, r.owner, r.name, from, "")
	if err != nil {
		return "", err
	}
	_, _, err = r.Git.CreateRef(ctx, r.owner, r.name, github.CreateRef{Ref: "refs/heads/" + branch, SHA: commit})
	return commit, err
}

// push moves the branch last and without force, so a failure or another's push leaves it as it was.
func (r githubRepo) push(ctx context.Context, in pushInput) (string, error) {
	ref, _, err := r.Git.GetRef(ctx, r.owner, r.name, "heads/"+in.Branch)
	if err != nil {
		return "", err
	}
	head := ref.GetObject().GetSHA()
	parent, _, err := r.Git.GetCommit(ctx, r.owner, r.name, head)
	if err != nil {
		return "", err
	}
	entries, err := r.treeEntries(ctx, parent.GetTree().GetSHA(), in)
	if err != nil {
		return "", err
	}
	tree, _, err := r.Git.CreateTree(ctx, r.owner, r.name, parent.GetTree().GetSHA(), entries)
	if err != nil {
		return "", err
	}
	commit, _, err := r.Git.CreateCommit(ctx, r.owner, r.name, github.Commit{Message: &in.Message, Tree: tree, Parents: []*github.Commit{{SHA: &head}}}, nil)
	if err != nil {
		return "", err
	}
	_, _, err = r.Git.UpdateRef(ctx, r.owner, r.name, "heads/"+in.Branch, github.UpdateRef{SHA: commit.GetSHA()})
	return commit.GetSHA(), err
}

// treeEntries keeps each file's mode, so that a script stays executable.
func (r githubRepo) treeEntries(ctx context.Context, root string, in pushInput) (entries []*github.TreeEntry, _ error) {
	base := githubTree{repo: r, entries: map[string]*github.TreeEntry{".": {SHA: &root, Type: new("tree")}}, listed: map[string]bool{}}
	add := func(path string, content *string) error {
		old, err := base.find(ctx, path)
		switch {
		case err != nil:
			return err
		case old == nil && content == nil:
			return fmt.Errorf("%s is not on %s: leave it out of delete", path, in.Branch)
		case old != nil && old.GetType() != "blob":
			return fmt.Errorf("%s is a directory: name each file", path)
		}
		entries = append(entries, &github.TreeEntry{Path: &path, Type: new("blob"), Mode: new(cmp.Or(old.GetMode(), "100644")), Content: content})
		return nil
	}
	for _, file := range in.Files {
		if err := add(file.Path, &file.Content); err != nil {
			return nil, err
		}
	}
	for _, path := range in.Delete {
		if err := add(path, nil); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// githubTree reads only the directories that it is asked about, since GitHub truncates a large tree.
type githubTree struct {
	repo    githubRepo
	entries map[string]*github.TreeEntry
	listed  map[string]bool
}

// find returns nil if there is nothing at name.
func (t githubTree) find(ctx context.Context, name string) (*github.TreeEntry, error) {
	dir := path.Dir(name)
	if name == "." || t.listed[dir] {
		return t.entries[name], nil
	}
	parent, err := t.find(ctx, dir)
	if err != nil || parent.GetType() != "tree" {
		return nil, err
	}
	tree, _, err := t.repo.Git.GetTree(ctx, t.repo.owner, t.repo.name, parent.GetSHA(), false)
	if err != nil {
		return nil, err
	}
	for _, entry := range tree.Entries {
		t.entries[path.Join(dir, entry.GetPath())] = entry
	}
	t.listed[dir] = true
	return t.entries[name], nil
}

func (r githubRepo) createPullRequest(ctx context.Context, in pullRequestInput) (issue, error) {
	pull, _, err := r.PullRequests.Create(ctx, r.owner, r.name, github.CreatePullRequest{Title: &in.Title, Body: &in.Body, Head: in.Head, Base: in.Base})
	if err != nil {
		return issue{}, err
	}
	return githubPull(pull), nil
}
