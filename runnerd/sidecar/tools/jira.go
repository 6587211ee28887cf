package tools

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
)

// jira uses version 2 of the API, which both Cloud and Data Center have, and in which text is a string.
type jira struct{ *service }

var jiraTools = []tool[jira]{
	reads("search", "Find Jira issues with JQL.", jira.search),
	reads("get_issue", "Read a Jira issue and its comments.", jira.getIssue),
	writes("create_issue", "Create a Jira issue.", jira.createIssue),
	writes("comment", "Comment on a Jira issue.", jira.comment),
	writes("transition", "Move a Jira issue to another status.", jira.transition),
}

func connectJira(_ context.Context, with credential.Credential) (jira, error) {
	authorization := "Bearer " + with.Token
	if with.Email != "" && !with.OAuth {
		authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(with.Email+":"+strings.TrimSpace(with.Token)))
	}
	api, err := newService("Jira", strings.TrimRight(with.URL, "/")+"/rest/api/2", header("Authorization", authorization))
	return jira{api}, err
}

const jiraFields = "summary,status,issuetype,assignee,labels"

// jiraRecord is an issue as Jira sends it, and jiraIssue as the agent gets it.
type jiraRecord struct {
	Key    string
	Fields struct {
		Summary, Description string
		Status, IssueType    struct{ Name string }
		Assignee             struct{ DisplayName string }
		Labels               []string
	}
}

type jiraIssue struct {
	Next        string    `json:"next,omitempty"`
	Key         string    `json:"key"`
	Summary     string    `json:"summary"`
	Type        string    `json:"type"`
	Status      string    `json:"status"`
	Assignee    string    `json:"assignee,omitempty"`
	Labels      []string  `json:"labels,omitempty"`
	Description string    `json:"description,omitempty"`
	Comments    []comment `json:"comments,omitempty"`
}

func (r jiraRecord) issue() jiraIssue {
	f := r.Fields
	return jiraIssue{Key: r.Key, Summary: f.Summary, Type: f.IssueType.Name, Status: f.Status.Name, Assignee: f.Assignee.DisplayName, Labels: f.Labels}
}

type jiraSearchInput struct {
	JQL  string `json:"jql" jsonschema:"for example: project = OPS AND status != Done ORDER BY updated DESC"`
	Page string `json:"page,omitempty" jsonschema:"as the previous answer gave it"`
}

func (j jira) search(ctx context.Context, in jiraSearchInput) (any, error) {
	var found struct {
		Issues         []jiraRecord
		NextPageToken  string
		StartAt, Total int
	}
	search := func(path, cursor string) error {
		query := url.Values{"jql": {in.JQL}, "fields": {jiraFields}, "maxResults": {strconv.Itoa(pageSize)}, cursor: {in.Page}}
		return j.do(ctx, request{path: path, query: query}, &found)
	}
	err := search("/search/jql", "nextPageToken")
	if notFound(err) { // Data Center has only the search that Cloud has removed.
		err = search("/search", "startAt")
		if end := found.StartAt + len(found.Issues); end < found.Total {
			found.NextPageToken = strconv.Itoa(end)
		}
	}
	return listing[jiraIssue]{nextPage(found.NextPageToken), each(found.Issues, jiraRecord.issue)}, err
}

type jiraKey struct {
	Key string `json:"key" jsonschema:"the issue's key, such as OPS-12"`
}

var jiraKeyPattern = regexp.MustCompile(`^\w+-\d+$`)

// about makes a request whose path is under the issue's.
func (j jira) about(ctx context.Context, issue jiraKey, call request, out any) error {
	if !jiraKeyPattern.MatchString(issue.Key) {
		return fmt.Errorf("key must look like OPS-12, not %q", issue.Key)
	}
	call.path = "/issue/" + issue.Key + call.path
	return j.do(ctx, call, out)
}

type jiraIssueInput struct {
	jiraKey
	Page int `json:"page,omitempty" jsonschema:"the page of comments, from 1"`
}

func (j jira) getIssue(ctx context.Context, in jiraIssueInput) (any, error) {
	var record jiraRecord
	if err := j.about(ctx, in.jiraKey, request{query: url.Values{"fields": {jiraFields + ",description"}}}, &record); err != nil {
		return nil, err
	}
	var found struct {
		Total    int
		Comments []struct {
			Author        struct{ DisplayName string }
			Created, Body string
		}
	}
	page := max(in.Page, 1)
	query := url.Values{"startAt": {strconv.Itoa((page - 1) * pageSize)}, "maxResults": {strconv.Itoa(pageSize)}}
	err := j.about(ctx, in.jiraKey, request{path: "/comment", query: query}, &found)

	issue := record.issue()
	issue.Description = record.Fields.Description
	for _, c := range found.Comments {
		issue.Comments = append(issue.Comments, comment{c.Author.DisplayName, c.Created, c.Body})
	}
	if page*pageSize < found.Total {
		issue.Next = nextPage(page + 1)
	}
	fit(append(bodies(issue.Comments), &issue.Description)...)
	return issue, err
}

type jiraCreateInput struct {
	Project     string `json:"project" jsonschema:"the project's key, such as OPS"`
	Type        string `json:"type,omitempty" jsonschema:"the issue type; Task if left out"`
	Summary     string `json:"summary" jsonschema:"one line"`
	Description string `json:"description,omitempty" jsonschema:"Jira's wiki markup"`
}

type object = map[string]any

func (j jira) createIssue(ctx context.Context, in jiraCreateInput) (any, error) {
	fields := object{"project": object{"key": in.Project}, "issuetype": object{"name": cmp.Or(in.Type, "Task")}, "summary": in.Summary}
	if in.Description != "" { // a project may have no such field
		fields["description"] = in.Description
	}
	var created jiraKey
	err := j.do(ctx, request{method: http.MethodPost, path: "/issue", body: object{"fields": fields}}, &created)
	return "Created " + created.Key + ".", err
}

type jiraCommentInput struct {
	jiraKey
	Body string `json:"body" jsonschema:"Jira's wiki markup"`
}

func (j jira) comment(ctx context.Context, in jiraCommentInput) (any, error) {
	return "Commented on " + in.Key + ".", j.about(ctx, in.jiraKey, request{method: http.MethodPost, path: "/comment", body: object{"body": in.Body}}, nil)
}

type jiraTransitionInput struct {
	jiraKey
	Name string `json:"name" jsonschema:"the transition's name, such as Done; a wrong one lists the choices"`
}

func (j jira) transition(ctx context.Context, in jiraTransitionInput) (any, error) {
	var found struct {
		Transitions []struct {
			ID, Name string
			To       struct{ Name string }
		}
	}
	if err := j.about(ctx, in.jiraKey, request{path: "/transitions"}, &found); err != nil {
		return nil, err
	}
	var choices []string
	for _, transition := range found.Transitions {
		if strings.EqualFold(transition.Name, in.Name) {
			call := request{method: http.MethodPost, path: "/transitions", body: object{"transition": object{"id": transition.ID}}}
			return fmt.Sprintf("%s is now %s.", in.Key, transition.To.Name), j.about(ctx, in.jiraKey, call, nil)
		}
		choices = append(choices, transition.Name)
	}
	if len(choices) == 0 {
		return nil, fmt.Errorf("%s has no transition that the credential may make: ask its owner for the permission", in.Key)
	}
	return nil, fmt.Errorf("%s has no transition %q: choose from %q", in.Key, in.Name, choices)
}
