package tools

import (
	"cmp"
	"context"
	"strings"
	"time"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
)

func connectGitLab(_ context.Context, with credential.Credential) (forge, error) {
	authorize := header("Private-Token", with.Token)
	if with.OAuth {
		authorize = header("Authorization", "Bearer "+with.Token)
	}
	api, err := newService("GitLab", gitlabAPI(with.URL), authorize)
	if err != nil {
		return nil, err
	}
	client, err := gitlab.NewAuthSourceClient(gitlab.Unauthenticated{}, gitlab.WithHTTPClient(api.client()), gitlab.WithBaseURL(api.base.String()), gitlab.WithoutRetries())
	return func(project string) (repository, error) { return gitlabRepo{client, project}, nil }, err
}

func gitlabAPI(address string) string {
	return cmp.Or(strings.TrimSuffix(strings.TrimRight(address, "/"), "/api/v4"), "https://gitlab.com") + "/api/v4"
}

type gitlabRepo struct {
	*gitlab.Client
	project string
}

func gitlabPage(page int) gitlab.ListOptions {
	return gitlab.ListOptions{Page: int64(page), PerPage: pageSize}
}

func gitlabState(state string) *string {
	switch state {
	case "all":
		return nil
	case "open":
		return new("opened")
	}
	return &state
}

func (r gitlabRepo) defaultBranch(ctx context.Context) (string, error) {
	project, _, err := r.Projects.GetProject(r.project, nil, gitlab.WithContext(ctx))
	if err != nil {
		return "", err
	}
	return project.DefaultBranch, nil
}

func (r gitlabRepo) file(ctx context.Context, path, ref string) ([]byte, error) {
	var options gitlab.GetRawFileOptions
	if ref != "" {
		options.Ref = &ref
	}
	content, _, err := r.RepositoryFiles.GetRawFile(r.project, path, &options, gitlab.WithContext(ctx))
	return content, err
}

func gitlabIssue(i *gitlab.Issue) issue {
	return issue{
		Number: int(i.IID), Title: i.Title, State: strings.Replace(i.State, "opened", "open", 1), Labels: i.Labels, URL: i.WebURL, Body: i.Description,
		Author: cmp.Or(i.Author, &gitlab.IssueAuthor{}).Username,
	}
}

func gitlabPull(m *gitlab.BasicMergeRequest) issue {
	return issue{
		Number: int(m.IID), Title: m.Title, State: strings.Replace(m.State, "opened", "open", 1), Labels: m.Labels, URL: m.WebURL, Body: m.Description,
		Author: cmp.Or(m.Author, &gitlab.BasicUser{}).Username, Head: m.SourceBranch, Base: m.TargetBranch,
	}
}

func (r gitlabRepo) issues(ctx context.Context, state string, page int) ([]issue, int, error) {
	options := gitlab.ListProjectIssuesOptions{State: gitlabState(state), ListOptions: gitlabPage(page)}
	issues, response, err := r.Issues.ListProjectIssues(r.project, &options, gitlab.WithContext(ctx))
	if err != nil {
		return nil, 0, err
	}
	return each(issues, gitlabIssue), int(response.NextPage), nil
}

func (r gitlabRepo) issue(ctx context.Context, number int) (issue, error) {
	found, _, err := r.Issues.GetIssue(r.project, int64(number), gitlab.WithContext(ctx))
	if err != nil {
		return issue{}, err
	}
	return gitlabIssue(found), nil
}

func (r gitlabRepo) pullRequests(ctx context.Context, state string, page int) ([]issue, int, error) {
	options := gitlab.ListProjectMergeRequestsOptions{State: gitlabState(state), ListOptions: gitlabPage(page)}
	pulls, response, err := r.MergeRequests.ListProjectMergeRequests(r.project, &options, gitlab.WithContext(ctx))
	if err != nil {
		return nil, 0, err
	}
	return each(pulls, gitlabPull), int(response.NextPage), nil
}

func (r gitlabRepo) pullRequest(ctx context.Context, number int) (issue, error) {
	pull, _, err := r.MergeRequests.GetMergeRequest(r.project, int64(number), nil, gitlab.WithContext(ctx))
	if err != nil {
		return issue{}, err
	}
	return gitlabPull(&pull.BasicMergeRequest), nil
}

func (r gitlabRepo) changes(ctx context.Context, number, page int) ([]change, int, error) {
	options := gitlab.ListMergeRequestDiffsOptions{ListOptions: gitlabPage(page)}
	diffs, response, err := r.MergeRequests.ListMergeRequestDiffs(r.project, int64(number), &options, gitlab.WithContext(ctx))
	if err != nil {
		return nil, 0, err
	}
	return each(diffs, func(diff *gitlab.MergeRequestDiff) change {
		status := "modified"
		switch {
		case diff.NewFile:
			status = "added"
		case diff.DeletedFile:
			status = "removed"
		case diff.RenamedFile:
			status = "renamed"
		}
		return change{diff.NewPath, status, diff.Diff}
	}), int(response.NextPage), nil
}

func (r gitlabRepo) comments(ctx context.Context, number int, onPull bool, page int) (_ []comment, _ int, err error) {
	var notes []*gitlab.Note
	var response *gitlab.Response
	if onPull {
		options := gitlab.ListMergeRequestNotesOptions{ListOptions: gitlabPage(page), Sort: new("asc")}
		notes, response, err = r.Notes.ListMergeRequestNotes(r.project, int64(number), &options, gitlab.WithContext(ctx))
	} else {
		options := gitlab.ListIssueNotesOptions{ListOptions: gitlabPage(page), Sort: new("asc")}
		notes, response, err = r.Notes.ListIssueNotes(r.project, int64(number), &options, gitlab.WithContext(ctx))
	}
	if err != nil {
		return nil, 0, err
	}
	return each(notes, func(note *gitlab.Note) comment {
		return comment{note.Author.Username, cmp.Or(note.CreatedAt, &time.Time{}).Format(time.RFC3339), note.Body}
	}), int(response.NextPage), nil
}

func (r gitlabRepo) comment(ctx context.Context, number int, onPull bool, body string) (err error) {
	if onPull {
		_, _, err = r.Notes.CreateMergeRequestNote(r.project, int64(number), &gitlab.CreateMergeRequestNoteOptions{Body: &body}, gitlab.WithContext(ctx))
	} else {
		_, _, err = r.Notes.CreateIssueNote(r.project, int64(number), &gitlab.CreateIssueNoteOptions{Body: &body}, gitlab.WithContext(ctx))
	}
	return err
}

func (r gitlabRepo) createBranch(ctx context.Context, branch, from string) (string, error) {
	created, _, err := r.Branches.CreateBranch(r.project, &gitlab.CreateBranchOptions{Branch: &branch, Ref: &from}, gitlab.WithContext(ctx))
	if err != nil {
		return "", err
	}
	return cmp.Or(created.Commit, &gitlab.Commit{}).ID, nil
}

func (r gitlabRepo) push(ctx context.Context, in pushInput) (string, error) {
	options := gitlab.CreateCommitOptions{Branch: &in.Branch, CommitMessage: &in.Message}
	for _, file := range in.Files {
		// GitLab has to be told whether a file is new.
		action := gitlab.FileUpdate
		_, _, err := r.RepositoryFiles.GetFileMetaData(r.project, file.Path, &gitlab.GetFileMetaDataOptions{Ref: &in.Branch}, gitlab.WithContext(ctx))
		if notFound(err) {
			action = gitlab.FileCreate
		} else if err != nil {
			return "", err
		}
		options.Actions = append(options.Actions, &gitlab.CommitActionOptions{Action: &action, FilePath: &file.Path, Content: &file.Content})
	}
	for _, path := range in.Delete {
		options.Actions = append(options.Actions, &gitlab.CommitActionOptions{Action: new(gitlab.FileDelete), FilePath: &path})
	}
	commit, _, err := r.Commits.CreateCommit(r.project, &options, gitlab.WithContext(ctx))
	if err != nil {
		return "", err
	}
	return commit.ID, nil
}

func (r gitlabRepo) createPullRequest(ctx context.Context, in pullRequestInput) (issue, error) {
	options := gitlab.CreateMergeRequestOptions{Title: &in.Title, Description: &in.Body, SourceBranch: &in.Head, TargetBranch: &in.Base}
	pull, _, err := r.MergeRequests.CreateMergeRequest(r.project, &options, gitlab.WithContext(ctx))
	if err != nil {
		return issue{}, err
	}
	return gitlabPull(&pull.BasicMergeRequest), nil
}
