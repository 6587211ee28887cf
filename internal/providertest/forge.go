package providertest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Forge is a fake GitHub or GitLab over real bare repositories. Beside its API it serves clones and
// fetches at /OWNER/NAME[.git], to any user whose password is the token.
type Forge struct {
	Gate
	dir      string
	api      *http.ServeMux
	apiToken func(*http.Request) string
	repoName func(*http.Request) string
	// sharedNumbers is whether issues and pull requests are numbered as one.
	sharedNumbers bool

	mu     sync.Mutex
	issues map[string][]*Issue
}

// Issue is an issue or, if it has a Head, a pull request.
type Issue struct {
	Number      int
	Title, Body string
	Closed      bool
	Head, Base  string
	Comments    []string
}

func (i *Issue) isPull() bool { return i.Head != "" }

// Dir is where the bare repository "owner/name" is.
func (f *Forge) Dir(repo string) string { return filepath.Join(f.dir, repo+".git") }

// AddRepo creates the repository "owner/name", with files in one commit on main. Those that start with #! are executable.
func (f *Forge) AddRepo(ctx context.Context, repo string, files map[string]string) error {
	var edits []edit
	for path, content := range files {
		mode := "100644"
		if strings.HasPrefix(content, "#!") {
			mode = "100755"
		}
		edits = append(edits, edit{path, mode, &content})
	}
	r := repository{ctx: ctx, dir: f.Dir(repo), err: os.MkdirAll(f.Dir(repo), 0o755)}
	r.line("init", "--bare", "--template=", "--initial-branch=main")
	r.move("main", r.commit(r.writeTree("", edits), "First commit"), "")
	return r.err
}

// File returns a file's content at ref.
func (f *Forge) File(ctx context.Context, repo, ref, path string) (string, error) {
	r := repository{ctx: ctx, dir: f.Dir(repo)}
	content := r.read(ref, path)
	return content, r.err
}

// AddIssue adds an issue or a pull request, and returns its number.
func (f *Forge) AddIssue(repo string, issue Issue) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.add(repo, &issue).Number
}

// Issues returns a repository's issues, oldest first.
func (f *Forge) Issues(repo string) []Issue { return f.copies(repo, false) }

// PullRequests returns a repository's pull requests, oldest first.
func (f *Forge) PullRequests(repo string) []Issue { return f.copies(repo, true) }

func (f *Forge) copies(repo string, pulls bool) (copies []Issue) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, issue := range f.ofKind(repo, pulls) {
		copies = append(copies, *issue)
	}
	return copies
}

func (f *Forge) ofKind(repo string, pulls bool) []*Issue {
	return slices.DeleteFunc(slices.Clone(f.issues[repo]), func(issue *Issue) bool { return issue.isPull() != pulls })
}

func (f *Forge) add(repo string, issue *Issue) *Issue {
	issue.Number = len(f.ofKind(repo, issue.isPull())) + 1
	if f.sharedNumbers {
		issue.Number = len(f.issues[repo]) + 1
	}
	f.issues[repo] = append(f.issues[repo], issue)
	return issue
}

func (f *Forge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !strings.HasPrefix(r.URL.Path, "/api/") {
		f.serveGit(w, r)
	} else if f.admit(w, f.apiToken(r)) {
		f.api.ServeHTTP(w, r)
	}
}

func (f *Forge) serveGit(w http.ResponseWriter, r *http.Request) {
	if _, password, _ := r.BasicAuth(); !f.admit(w, password) {
		return
	}
	git, err := exec.LookPath("git")
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	// CGI refuses a chunked body, but git reads one of unknown length to its end.
	r = r.Clone(r.Context())
	r.TransferEncoding = nil
	backend := cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + f.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	backend.ServeHTTP(w, r)
}

// call is a request about one repository.
type call struct {
	*http.Request
	repository
	repo   string
	answer http.Header
}

// route serves what handle returns, unless the call has failed.
func (f *Forge) route(pattern string, handle func(*call) any) {
	f.api.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		c := &call{Request: r, repo: f.repoName(r), answer: w.Header()}
		c.repository = repository{ctx: r.Context(), dir: f.Dir(c.repo)}
		if _, err := os.Stat(c.dir); err != nil {
			reply(w, http.StatusNotFound, object{"message": "Not Found"})
			return
		}
		switch body := handle(c); {
		case c.err != nil && (r.Method == http.MethodGet || r.Method == http.MethodHead):
			reply(w, http.StatusNotFound, object{"message": "Not Found"})
		case c.err != nil:
			reply(w, http.StatusUnprocessableEntity, object{"message": c.err.Error()})
		case r.Method == http.MethodPost:
			reply(w, http.StatusCreated, body)
		default:
			reply(w, http.StatusOK, body)
		}
	})
}

func (c *call) fail(format string, args ...any) { c.err = cmp.Or(c.err, fmt.Errorf(format, args...)) }

func (c *call) decode(into any) { c.err = cmp.Or(c.err, json.NewDecoder(c.Body).Decode(into)) }

func (c *call) webURL(kind string, id any) string {
	return fmt.Sprintf("http://%s/%s/%s/%v", c.Host, c.repo, kind, id)
}

// find returns the issue that the path numbers.
func (c *call) find(among []*Issue) *Issue {
	for _, issue := range among {
		if strconv.Itoa(issue.Number) == c.PathValue("number") {
			return issue
		}
	}
	c.fail("there is no number %s", c.PathValue("number"))
	return &Issue{}
}

// inState filters by the query's state, and puts the newest first.
func (c *call) inState(issues []*Issue, state func(*Issue) string) []*Issue {
	wanted := cmp.Or(c.FormValue("state"), "all")
	issues = slices.DeleteFunc(slices.Clone(issues), func(issue *Issue) bool { return wanted != "all" && wanted != state(issue) })
	slices.Reverse(issues)
	return issues
}

func (c *call) page(items []object) []object {
	page, size := number(c.FormValue("page"), 1), min(number(c.FormValue("per_page"), 20), 100)
	items, next := window(items, (page-1)*size, size)
	if next > 0 {
		query := c.URL.Query()
		query.Set("page", strconv.Itoa(page+1))
		c.answer.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.EscapedPath(), query.Encode()))
		c.answer.Set("X-Next-Page", query.Get("page"))
	}
	return items
}

func (c *call) comment(on *Issue) int {
	var in struct{ Body string }
	if c.decode(&in); c.err == nil {
		on.Comments = append(on.Comments, in.Body)
	}
	return len(on.Comments)
}

func (f *Forge) openPull(c *call, pull *Issue) *Issue {
	if len(c.changes(pull)) == 0 {
		c.fail("no commits between %s and %s", pull.Base, pull.Head)
	}
	if c.err != nil {
		return pull
	}
	return f.add(c.repo, pull)
}
