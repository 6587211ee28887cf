// Package providertest has fakes of GitHub, GitLab, Jira, Google Drive and Vertex AI.
// Each is a plain [http.Handler], so that it can run in a test or in a pod.
package providertest

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Gate is the part of each fake that decides who gets in.
type Gate struct {
	mu      sync.Mutex
	token   string
	shown   []string
	failure *Failure
}

// Failure is an answer given in place of the proper one.
type Failure struct {
	Status int
	Header http.Header
	Body   string
}

// SetToken makes token the only one that is accepted.
func (g *Gate) SetToken(token string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.token = token
}

// Token returns the token that is accepted.
func (g *Gate) Token() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.token
}

// Shown returns each token that a request has carried, accepted or not, in order of first appearance.
func (g *Gate) Shown() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.shown)
}

// FailNext answers the next request that has the right token with failure.
func (g *Gate) FailNext(failure Failure) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.failure = &failure
}

// admit reports whether a request with this token may go on. If not, it has been answered.
func (g *Gate) admit(w http.ResponseWriter, token string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if token != "" && !slices.Contains(g.shown, token) {
		g.shown = append(g.shown, token)
	}
	switch {
	case token == "" || token != g.token:
		w.Header().Set("WWW-Authenticate", `Basic realm="providertest"`)
		reply(w, http.StatusUnauthorized, object{"message": "Bad credentials"})
	case g.failure != nil:
		maps.Copy(w.Header(), g.failure.Header)
		w.WriteHeader(g.failure.Status)
		_, _ = w.Write([]byte(g.failure.Body))
		g.failure = nil
	default:
		return true
	}
	return false
}

func bearer(r *http.Request) string {
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		return token
	}
	return ""
}

type object = map[string]any

// reply sends bytes as they are, and anything else as JSON.
func reply(w http.ResponseWriter, status int, body any) {
	data, isRaw := body.([]byte)
	if !isRaw {
		w.Header().Set("Content-Type", "application/json")
		data, _ = json.Marshal(body)
	}
	w.WriteHeader(status)
	_, _ = w.Write(data)
}

// window returns up to size items from start, and where the rest begins, or 0.
func window[T any](items []T, start, size int) (page []T, next int) {
	start = min(start, len(items))
	if end := start + size; end < len(items) {
		return items[start:end], end
	}
	return items[start:], 0
}

func number(text string, otherwise int) int {
	n, _ := strconv.Atoi(text)
	return cmp.Or(max(n, 0), otherwise)
}

func each[T any](items []T, show func(T) object) []object {
	shown := make([]object, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	return shown
}
