package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"unicode"
)

// forge is GitHub or GitLab. It opens a repository by a name that is safe in a URL.
type forge func(name string) (repository, error)

// repository is what the tools need of one. Pages count from 1, and the page after the last is 0.
type repository interface {
	defaultBranch(ctx context.Context) (string, error)
	file(ctx context.Context, path, ref string) ([]byte, error)
	issues(ctx context.Context, state string, page int) (issues []issue, next int, err error)
	issue(ctx context.Context, number int) (issue, error)
	pullRequests(ctx context.Context, state string, page int) (pulls []issue, next int, err error)
	pullRequest(ctx context.Context, number int) (issue, error)
	changes(ctx context.Context, number, page int) (changes []change, next int, err error)
	comments(ctx context.Context, number int, onPull bool, page int) (comments []comment, next int, err error)
	comment(ctx context.Context, number int, onPull bool, body string) error
	createBranch(ctx context.Context, branch, from string) (commit string, err error)
	push(ctx context.Context, in pushInput) (commit string, err error)
	createPullRequest(ctx context.Context, in pullRequestInput) (issue, error)
}

// issue is an issue or a pull request.
type issue struct {
	Number int      `json:"number"`
	Title  string   `json:"title"`
	State  string   `json:"state"`
	Author string   `json:"author,omitempty"`
	Labels []string `json:"labels,omitempty"`
	Head   string   `json:"head,omitempty"`
	Base   string   `json:"base,omitempty"`
	URL    string   `json:"url"`
	Body   string   `json:"body,omitempty"`
}

type change struct {
	Path   string `json:"path"`
	Status string `json:"status"`
	Patch  string `json:"patch,omitempty"`
}

type thread struct {
	Next string `json:"next,omitempty"`
	issue
	Comments []comment `json:"comments,omitempty"`
	Files    []change  `json:"files,omitempty"`
}

var forgeTools = []tool[forge]{
	reads("get_file", "Read a text file in a repository.", inRepo(getFile)),
	reads("list_issues", "List a repository's issues, newest first.", inRepo(list(repository.issues))),
	reads("get_issue", "Read an issue and its comments.", inRepo(getIssue)),
	reads("list_pull_requests", "List a repository's pull (merge) requests, newest first.", inRepo(list(repository.pullRequests))),
	reads("get_pull_request", "Read a pull (merge) request, its comments and its changed files.", inRepo(getPullRequest)),
	writes("comment", "Comment on an issue or a pull (merge) request.", inRepo(addComment)),
	writes("create_branch", "Create a branch.", inRepo(createBranch)),
	writes("push_files", "Write and delete files in one commit on an existing branch. Use this in place of git push.", inRepo(pushFiles)),
	writes("create_pull_request", "Open a pull (merge) request.", inRepo(createPullRequest)),
}

type repoInput struct {
	Repo string `json:"repo" jsonschema:"the repository, as owner/name"`
}

func (in repoInput) repo() string { return in.Repo }

var repoName = regexp.MustCompile(`^[\w.-]+(/[\w.-]+)+$`)

func badRepo(name string) error { return fmt.Errorf("repo must be owner/name, not %q", name) }

type repoAction[In any] = func(context.Context, repository, In) (any, error)

func inRepo[In interface{ repo() string }](run repoAction[In]) action[forge, In] {
	return func(open forge, ctx context.Context, in In) (any, error) {
		if !repoName.MatchString(in.repo()) || !fs.ValidPath(in.repo()) {
			return nil, badRepo(in.repo())
		}
		repo, err := open(in.repo())
		if err != nil {
			return nil, err
		}
		return run(ctx, repo, in)
	}
}

// checkPath refuses what could climb out of its place in a URL. The clients escape the rest.
func checkPath(field, path string) error {
	if !fs.ValidPath(path) || path == "." || strings.ContainsFunc(path, unicode.IsControl) {
		return fmt.Errorf("%s must be names joined by single slashes, none of them . or .., not %q", field, path)
	}
	return nil
}

func orDefaultBranch(ctx context.Context, repo repository, ref string) (string, error) {
	if ref == "" {
		return repo.defaultBranch(ctx)
	}
	return ref, checkPath("a branch's name", ref)
}

type fileInput struct {
	repoInput
	Path string `json:"path" jsonschema:"from the repository's root"`
	Ref  string `json:"ref,omitempty" jsonschema:"a branch, tag or commit; the default branch if left out"`
	excerptInput
}

func getFile(ctx context.Context, repo repository, in fileInput) (any, error) {
	if err := checkPath("path", in.Path); err != nil {
		return nil, err
	}
	file, err := repo.file(ctx, in.Path, in.Ref)
	if err != nil {
		return nil, err
	}
	return in.excerpt(file)
}

type listInput struct {
	repoInput
	State string `json:"state,omitempty" jsonschema:"open (the default), closed or all"`
	Page  int    `json:"page,omitempty" jsonschema:"the page, from 1"`
}

func list(fetch func(repository, context.Context, string, int) ([]issue, int, error)) repoAction[listInput] {
	return func(ctx context.Context, repo repository, in listInput) (any, error) {
		state := cmp.Or(in.State, "open")
		if state != "open" && state != "closed" && state != "all" {
			return nil, fmt.Errorf("state must be open, closed or all, not %q", state)
		}
		issues, next, err := fetch(repo, ctx, state, max(in.Page, 1))
		for i := range issues {
			issues[i].Body = ""
		}
		return listing[issue]{nextPage(next), issues}, err
	}
}

type threadInput struct {
	repoInput
	Number int `json:"number" jsonschema:"its number in the repository"`
	Page   int `json:"page,omitempty" jsonschema:"the page of comments and files, from 1"`
}

func getIssue(ctx context.Context, repo repository, in threadInput) (any, error) {
	found, err := repo.issue(ctx, in.Number)
	if err != nil {
		return nil, err
	}
	comments, next, err := repo.comments(ctx, in.Number, false, max(in.Page, 1))
	fit(append(bodies(comments), &found.Body)...)
	return thread{Next: nextPage(next), issue: found, Comments: comments}, err
}

func getPullRequest(ctx context.Context, repo repository, in threadInput) (any, error) {
	found, err := repo.pullRequest(ctx, in.Number)
	if err != nil {
		return nil, err
	}
	comments, nextComments, err := repo.comments(ctx, in.Number, true, max(in.Page, 1))
	if err != nil {
		return nil, err
	}
	files, nextFiles, err := repo.changes(ctx, in.Number, max(in.Page, 1))
	texts := append(bodies(comments), &found.Body)
	for i := range files {
		texts = append(texts, &files[i].Patch)
	}
	fit(texts...)
	return thread{nextPage(max(nextComments, nextFiles)), found, comments, files}, err
}

type commentInput struct {
	repoInput
	Number      int    `json:"number" jsonschema:"of the issue or pull request"`
	PullRequest bool   `json:"pull_request,omitempty" jsonschema:"true if number is a pull request's; GitLab numbers them apart from issues"`
	Body        string `json:"body" jsonschema:"Markdown"`
}

func addComment(ctx context.Context, repo repository, in commentInput) (any, error) {
	return fmt.Sprintf("Commented on %d.", in.Number), repo.comment(ctx, in.Number, in.PullRequest, in.Body)
}

type branchInput struct {
	repoInput
	Branch string `json:"branch" jsonschema:"the new branch's name"`
	From   string `json:"from,omitempty" jsonschema:"a branch, tag or commit; the default branch if left out"`
}

func createBranch(ctx context.Context, repo repository, in branchInput) (any, error) {
	from, err := orDefaultBranch(ctx, repo, in.From)
	if err = cmp.Or(checkPath("branch", in.Branch), err); err != nil {
		return nil, err
	}
	commit, err := repo.createBranch(ctx, in.Branch, from)
	return fmt.Sprintf("Created %s at %s.", in.Branch, commit), err
}

type pushInput struct {
	repoInput
	Branch  string `json:"branch" jsonschema:"an existing branch; see create_branch"`
	Message string `json:"message" jsonschema:"the commit message"`
	Files   []struct {
		Path    string `json:"path" jsonschema:"from the repository's root"`
		Content string `json:"content" jsonschema:"the whole of the file's new text"`
	} `json:"files,omitempty" jsonschema:"files to create or replace"`
	Delete []string `json:"delete,omitempty" jsonschema:"paths of files to delete"`
}

func pushFiles(ctx context.Context, repo repository, in pushInput) (any, error) {
	err := checkPath("branch", in.Branch)
	for _, file := range in.Files {
		err = cmp.Or(err, checkPath("path", file.Path))
	}
	for _, path := range in.Delete {
		err = cmp.Or(err, checkPath("path", path))
	}
	if len(in.Files)+len(in.Delete) == 0 {
		err = errors.New("there is nothing to commit: give files, delete or both")
	}
	if err != nil {
		return nil, err
	}
	commit, err := repo.push(ctx, in)
	return fmt.Sprintf("Committed %s to %s.", commit, in.Branch), err
}

type pullRequestInput struct {
	repoInput
	Title string `json:"title" jsonschema:"one line"`
	Body  string `json:"body,omitempty" jsonschema:"Markdown"`
	Head  string `json:"head" jsonschema:"the branch that has the changes"`
	Base  string `json:"base,omitempty" jsonschema:"the branch to merge into; the default branch if left out"`
}

func createPullRequest(ctx context.Context, repo repository, in pullRequestInput) (_ any, err error) {
	if in.Base, err = orDefaultBranch(ctx, repo, in.Base); err != nil {
		return nil, err
	}
	pull, err := repo.createPullRequest(ctx, in)
	pull.Body = ""
	return pull, err
}
