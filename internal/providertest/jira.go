package providertest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Jira is a fake of version 2 of Jira's API. It takes its token as a bearer, or as the password of its email.
// Of JQL it knows `project = KEY` and `text ~ "words"`.
type Jira struct {
	Gate
	// DataCenter gives it the search of a self-hosted Jira in place of Jira Cloud's. Set it before serving.
	DataCenter bool

	email  string
	api    *http.ServeMux
	mu     sync.Mutex
	issues []JiraIssue
}

// JiraIssue is an issue in Jira.
type JiraIssue struct {
	Key, Type, Summary, Description, Status string
	Comments                                []string
}

var jiraStatuses = []string{"To Do", "In Progress", "Done"}

// NewJira returns a Jira without issues.
func NewJira(email, token string) *Jira {
	j := &Jira{Gate: Gate{token: token}, email: email, api: http.NewServeMux()}
	j.api.HandleFunc("GET /rest/api/2/search", j.search)
	j.api.HandleFunc("GET /rest/api/2/search/jql", j.search)
	j.api.HandleFunc("POST /rest/api/2/issue", j.create)
	j.route("GET", "", func(_ *http.Request, issue *JiraIssue) (int, any) { return http.StatusOK, issue.show() })
	j.route("GET", "/comment", jiraComments)
	j.route("POST", "/comment", jiraComment)
	j.route("GET", "/transitions", jiraTransitions)
	j.route("POST", "/transitions", jiraTransition)
	return j
}

// AddIssue adds an issue to a project, as To Do, and returns its key.
func (j *Jira) AddIssue(project string, issue JiraIssue) string {
	j.mu.Lock()
	defer j.mu.Unlock()
	issue.Key, issue.Status = fmt.Sprintf("%s-%d", project, len(j.issues)+1), jiraStatuses[0]
	j.issues = append(j.issues, issue)
	return issue.Key
}

// Issues returns every issue, oldest first.
func (j *Jira) Issues() []JiraIssue {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.issues)
}

func (j *Jira) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token := bearer(r)
	if email, password, ok := r.BasicAuth(); ok && email == j.email {
		token = password
	}
	if j.admit(w, token) {
		j.api.ServeHTTP(w, r)
	}
}

func (j *Jira) route(method, path string, handle func(*http.Request, *JiraIssue) (int, any)) {
	j.api.HandleFunc(method+" /rest/api/2/issue/{key}"+path, func(w http.ResponseWriter, r *http.Request) {
		j.mu.Lock()
		defer j.mu.Unlock()
		status, body := http.StatusNotFound, jiraError("Issue does not exist or you do not have permission to see it.")
		if i := slices.IndexFunc(j.issues, func(issue JiraIssue) bool { return issue.Key == r.PathValue("key") }); i >= 0 {
			status, body = handle(r, &j.issues[i])
		}
		reply(w, status, body)
	})
}

func jiraError(message string) any { return object{"errorMessages": []string{message}} }

func (i JiraIssue) show() object {
	return object{"key": i.Key, "fields": object{
		"summary": i.Summary, "description": i.Description, "status": object{"name": i.Status}, "issuetype": object{"name": i.Type},
	}}
}

var jql = regexp.MustCompile(`^(?:project = (\w+)|text ~ "(.*)")$`)

func (j *Jira) search(w http.ResponseWriter, r *http.Request) {
	cloud, query := strings.HasSuffix(r.URL.Path, "/jql"), jql.FindStringSubmatch(r.FormValue("jql"))
	switch {
	case cloud && j.DataCenter:
		http.NotFound(w, r)
		return
	case !cloud && !j.DataCenter:
		reply(w, http.StatusGone, jiraError("The requested API has been removed."))
		return
	case query == nil:
		reply(w, http.StatusBadRequest, jiraError("Error in the JQL Query"))
		return
	}
	found := slices.DeleteFunc(j.Issues(), func(issue JiraIssue) bool {
		return query[1] != "" && !strings.HasPrefix(issue.Key, query[1]+"-") || !strings.Contains(issue.Summary+" "+issue.Description, query[2])
	})
	start := number(r.FormValue("startAt"), 0)
	if cloud {
		start = number(strings.TrimPrefix(r.FormValue("nextPageToken"), "after-"), 0)
	}
	page, next := window(found, start, number(r.FormValue("maxResults"), 50))
	answer := object{"issues": each(page, JiraIssue.show)}
	if !cloud {
		answer["startAt"], answer["total"] = start, len(found)
	} else if next > 0 {
		answer["nextPageToken"] = fmt.Sprint("after-", next)
	}
	reply(w, http.StatusOK, answer)
}

func (j *Jira) create(w http.ResponseWriter, r *http.Request) {
	var in struct {
		Fields struct {
			Summary, Description string
			Project              struct{ Key string }
			IssueType            struct{ Name string }
		}
	}
	if json.NewDecoder(r.Body).Decode(&in) != nil || in.Fields.Summary == "" {
		reply(w, http.StatusBadRequest, object{"errors": object{"summary": "You must specify a summary of the issue."}})
		return
	}
	issue := JiraIssue{Type: in.Fields.IssueType.Name, Summary: in.Fields.Summary, Description: in.Fields.Description}
	reply(w, http.StatusCreated, object{"key": j.AddIssue(in.Fields.Project.Key, issue)})
}

func jiraComments(r *http.Request, issue *JiraIssue) (int, any) {
	start := number(r.FormValue("startAt"), 0)
	page, _ := window(issue.Comments, start, number(r.FormValue("maxResults"), 50))
	return http.StatusOK, object{"startAt": start, "total": len(issue.Comments), "comments": each(page, func(body string) object {
		return object{"body": body, "author": object{"displayName": "Charlie"}}
	})}
}

func jiraComment(r *http.Request, issue *JiraIssue) (int, any) {
	var in struct{ Body string }
	if json.NewDecoder(r.Body).Decode(&in) != nil || in.Body == "" {
		return http.StatusBadRequest, jiraError("Comment body can not be empty!")
	}
	issue.Comments = append(issue.Comments, in.Body)
	return http.StatusCreated, object{"id": strconv.Itoa(len(issue.Comments))}
}

func jiraTransitions(_ *http.Request, issue *JiraIssue) (int, any) {
	var transitions []object
	for i, status := range jiraStatuses {
		if status != issue.Status {
			transitions = append(transitions, object{"id": strconv.Itoa(i + 1), "name": status, "to": object{"name": status}})
		}
	}
	return http.StatusOK, object{"transitions": transitions}
}

func jiraTransition(r *http.Request, issue *JiraIssue) (int, any) {
	var in struct{ Transition struct{ ID string } }
	err := json.NewDecoder(r.Body).Decode(&in)
	id := number(in.Transition.ID, 0)
	if err != nil || id < 1 || id > len(jiraStatuses) {
		return http.StatusBadRequest, jiraError("The transition is not valid for this issue.")
	}
	issue.Status = jiraStatuses[id-1]
	return http.StatusNoContent, []byte{}
}
