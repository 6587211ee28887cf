package handlers

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/rs/cors"

	"github.com/ambient-fleet/ambient/gen/openapi"
	"github.com/ambient-fleet/ambient/gen/permissions"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/console"
	"github.com/ambient-fleet/ambient/handlers/input"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/sdk"
)

// Handler returns all that one listener serves: REST, RPCs and health. Runners' tokens work only
// on an internal listener, which must be out of reach of anything but the platform's own parts.
func (s *Server) Handler(internal bool) http.Handler {
	mux := http.NewServeMux()
	s.mountRPCs(mux)
	s.mountHealth(mux)
	mux.Handle("GET /metrics", s.metrics)
	mux.HandleFunc("GET /openapi.json", serveSchema)
	mux.Handle("GET "+console.Path, console.Handler())
	if s.Backend != nil {
		mux.Handle("/", s.newProxy())
	} else {
		mux.HandleFunc("/", s.refusePath)
		mux.Handle("GET /{$}", http.RedirectHandler(console.Path, http.StatusFound))
	}
	var serve http.HandlerFunc
	serve = func(w http.ResponseWriter, r *http.Request) {
		c := &call{id: newID(), internal: internal, header: r.Header, responseHeader: w.Header(), epoch: s.epoch.Load()}
		if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
			c.token = strings.TrimSpace(token)
		}
		w.Header().Set("X-Operation-Id", c.id)
		ctx, done := s.observe(r, c)
		defer done()
		switch r = r.WithContext(withCall(ctx, c)); {
		case r.URL.Path == sdk.BasePath+"/openapi.json":
			serveSchema(w, r)
		case r.URL.Path == sdk.MCPPath:
			s.serveMCP(w, r, serve)
		case strings.HasPrefix(r.URL.Path, sdk.BasePath):
			s.serveREST(w, r) // past the mux, which would answer an odd path with a redirect
		default:
			mux.ServeHTTP(w, r)
		}
	}
	return s.allowOrigins(serve)
}

func (s *Server) allowOrigins(next http.Handler) http.Handler {
	if len(s.CORSOrigins) == 0 {
		return next
	}
	return cors.New(cors.Options{
		AllowedOrigins: s.CORSOrigins, AllowedHeaders: []string{"*"}, ExposedHeaders: []string{"ETag", "Retry-After", "X-Operation-Id"},
		AllowedMethods: []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete},
	}).Handler(next)
}

func serveSchema(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(openapi.JSON)
}

const binaryMedia = "application/octet-stream"

var (
	// Existing clients also look for these routes under a project, and under agui/.
	projectCredentials = regexp.MustCompile(`^` + sdk.BasePath + `/projects/[^/]+(/credentials(/|$))`)
	underAGUI          = regexp.MustCompile(`^(` + sdk.BasePath + `/sessions/[^/]+)/agui/`)
	filePath           = regexp.MustCompile(`^(` + sdk.BasePath + `/sessions/[^/]+/(?:workspace|files)/)(.+)`)
)

// canonicalize gives a URL the spelling that the schema has, in which a file's path is one segment.
func canonicalize(u *url.URL) {
	path := strings.TrimSuffix(u.EscapedPath(), "/")
	switch {
	case (strings.Contains(path, "/workspace/") || strings.Contains(path, "/files/")) && filePath.MatchString(path):
		parts := filePath.FindStringSubmatch(path)
		path = parts[1] + strings.ReplaceAll(parts[2], "/", "%2F")
	case strings.Contains(path, "/agui/"):
		path = underAGUI.ReplaceAllString(path, "$1/")
	case strings.Contains(path, "/credentials"):
		path = strings.TrimSuffix(projectCredentials.ReplaceAllString(path, sdk.BasePath+"$1"), "/")
	}
	u.Path, _ = url.PathUnescape(path) // it was escaped a moment ago
	u.RawPath = path
}

// route is what the API server's and the runner's generated routers both find.
type route interface {
	OperationID() string
	PathPattern() string
	Args() []string
}

func (s *Server) serveREST(w http.ResponseWriter, r *http.Request) {
	canonicalize(r.URL)
	c := callOf(r.Context())
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if own, found := s.rest.FindPath(r.Method, r.URL); found {
		if err := s.admitREST(w, r, own); err != nil {
			s.refuse(w, r, err)
			return
		}
		if c.query.Has("fields") && input.Takes(c.operation, "fields") && len(c.fields()) > 0 {
			serveProjected(w, r, s.rest, c.fields())
			return
		}
	} else if runners, found := s.relayed.FindPath(r.Method, r.URL); found {
		if err := s.admitREST(w, r, runners); err != nil {
			s.refuse(w, r, err)
		} else if err := checkRelayedPaths(runners, c.query); err != nil {
			s.refuse(w, r, err)
		} else {
			s.relay(w, r)
		}
		return
	}
	s.rest.ServeHTTP(w, r)
}

// checkRelayedPaths refuses what would lead elsewhere, in the runner's workspace or among its routes.
func checkRelayedPaths(route route, query url.Values) error {
	for _, name := range route.Args() {
		if clean, err := runnerspec.CleanPath(name); err != nil {
			return apierr.Invalid.New("%v", err)
		} else if clean == "." {
			return apierr.Invalid.New("path must name a file or a task")
		}
	}
	if _, err := runnerspec.CleanPath(query.Get("path")); err != nil {
		return apierr.Invalid.New("%v", err)
	}
	return nil
}

// admitREST reads the body only for a caller who may send it, unless the body says where it goes.
func (s *Server) admitREST(w http.ResponseWriter, r *http.Request, route route) (err error) {
	ctx := r.Context()
	c := callOf(ctx)
	if err := s.authenticate(ctx, c, route.OperationID()); err != nil {
		return err
	}
	if c.target, err = targetOf(route); err != nil {
		return err
	}
	if c.query, err = input.CheckQuery(r.URL.RawQuery); err != nil {
		return err
	}
	for _, name := range [...]string{"X-Ambient-Project", "Idempotency-Key"} {
		if err := input.CheckText(name, r.Header.Get(name)); err != nil {
			return err
		}
	}
	if c.rule.On != permissions.Project || c.target.kind != "" {
		if err := s.authorize(ctx, c); err != nil {
			return err
		}
		return readBody(w, r, c)
	}
	if err := readBody(w, r, c); err != nil {
		return err
	}
	project, err := projectOf(c.body, r.Header)
	if err != nil {
		return err
	}
	c.target = target{kind: kindProject, key: project}
	return s.authorize(ctx, c)
}

// targetOf returns the innermost object in a path.
func targetOf(route route) (t target, err error) {
	pattern := route.PathPattern()
	for _, value := range route.Args() {
		var name string
		_, pattern, _ = strings.Cut(pattern, "{")
		name, pattern, _ = strings.Cut(pattern, "}")
		if value == "" {
			return t, apierr.BadRequest.New("%s is required", name)
		} else if err := input.CheckText(name, value); err != nil {
			return t, err
		}
		if named, ok := kindByParameter[name]; ok {
			t = target{kind: named, key: value, project: t.key}
		}
	}
	return t, nil
}

// projectOf finds the project of a request whose path names none. Handlers use this answer and
// never the decoded field, so that two readings of one body cannot differ.
func projectOf(body []byte, header http.Header) (string, error) {
	var fields struct {
		ProjectID string `json:"project_id"`
	}
	if err := json.Unmarshal(body, &fields); err != nil && len(body) > 0 {
		return "", input.ExplainJSON(err)
	}
	if project := cmp.Or(fields.ProjectID, header.Get("X-Ambient-Project")); project != "" {
		return project, nil
	}
	return "", apierr.Malformed.New("project_id is required, in the body or as the X-Ambient-Project header")
}

func readBody(w http.ResponseWriter, r *http.Request, c *call) (err error) {
	if c.rule.Upload { // whatever type the client names, a file is its bytes
		r.Header.Set("Content-Type", binaryMedia)
		return nil
	}
	if c.body, err = input.ReadJSON(w, r); err != nil {
		return err
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(c.body)), int64(len(c.body))
	// curl -d calls every body a form, and there is only one thing that a body can be.
	if r.Header.Del("Content-Type"); len(c.body) > 0 {
		r.Header.Set("Content-Type", "application/json")
	}
	return nil
}
