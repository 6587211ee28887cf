package providertest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
)

// Vertex is a fake of Claude on Vertex AI, in front of a scripted model.
type Vertex struct {
	Google
	model *scriptedmodel.Server
	api   *http.ServeMux

	mu    sync.Mutex
	calls []VertexCall
}

// VertexCall is what the path of a request named.
type VertexCall struct{ Project, Region, Model, Method string }

// NewVertex returns a Vertex AI that model answers for. token is the access token that it hands out and accepts.
func NewVertex(token string, model *scriptedmodel.Server) *Vertex {
	v := &Vertex{Google: Google{Gate: Gate{token: token}, scope: "https://www.googleapis.com/auth/cloud-platform"}, model: model, api: http.NewServeMux()}
	v.api.HandleFunc("POST /v1/projects/{project}/locations/{region}/publishers/anthropic/models/{call}", v.predict)
	return v
}

// Calls returns the requests that had the right token, oldest first.
func (v *Vertex) Calls() []VertexCall {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.calls)
}

func (v *Vertex) ServeHTTP(w http.ResponseWriter, r *http.Request) { v.serve(w, r, v.api) }

func (v *Vertex) predict(w http.ResponseWriter, r *http.Request) {
	model, method, _ := strings.Cut(r.PathValue("call"), ":")
	v.mu.Lock()
	v.calls = append(v.calls, VertexCall{r.PathValue("project"), r.PathValue("region"), model, method})
	v.mu.Unlock()

	var body map[string]json.RawMessage
	path := "/v1/messages"
	switch err := json.NewDecoder(r.Body).Decode(&body); {
	case method != "rawPredict" && method != "streamRawPredict":
		googleError(w, http.StatusNotFound, "There is no method "+method)
		return
	case err != nil:
		googleError(w, http.StatusBadRequest, err.Error())
		return
	case model == "count-tokens":
		path += "/count_tokens"
	case string(body["anthropic_version"]) != `"vertex-2023-10-16"`:
		googleError(w, http.StatusBadRequest, "anthropic_version: must be vertex-2023-10-16")
		return
	case body["model"] != nil:
		googleError(w, http.StatusBadRequest, "model: Extra inputs are not permitted")
		return
	default:
		body["model"], _ = json.Marshal(model)
	}
	_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice a client that leaves
	delete(body, "anthropic_version")
	data, _ := json.Marshal(body)

	r = r.Clone(r.Context())
	r.URL.Path, r.Body, r.ContentLength = path, io.NopCloser(bytes.NewReader(data)), int64(len(data))
	r.Header.Del("Authorization")
	r.Header.Set("X-Api-Key", v.model.Key())
	r.Header.Set("Anthropic-Version", "2023-06-01")
	v.model.ServeHTTP(w, r)
}
