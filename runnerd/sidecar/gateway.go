package sidecar

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"

	"github.com/go-faster/jx"

	"github.com/ambient-fleet/ambient/internal/runnerspec"
)

// maxModelRequest is the Messages API's own limit.
const maxModelRequest = 32 << 20

// gateway passes calls of the Messages API to the model, with the key, and meters them. It passes nothing else,
// since files and batches would spend without its knowing.
type gateway struct {
	config runnerspec.Sidecar
	keeper *keeper
	meter  *meter
	vertex *vertex // nil for Anthropic's own API
}

func newGateway(config runnerspec.Sidecar, keeper *keeper, meter *meter) *gateway {
	g := &gateway{config: config, keeper: keeper, meter: meter}
	if config.Vertex {
		g.vertex = &vertex{config: config, secrets: keeper.secrets}
	}
	return g
}

// modelCall is a request that may go to the model.
type modelCall struct {
	url    string
	header http.Header // that authenticates
	model  string      // empty if the call costs nothing
}

// refusal is an error with the status that Claude Code should see.
type refusal struct {
	status int
	error
}

var errNotAModelCall = refusal{http.StatusNotFound, errors.New("the model gateway passes only calls of the Messages API")}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxModelRequest))
	if err != nil {
		g.refuse(w, r, refusal{http.StatusRequestEntityTooLarge, errors.New("the request is over the limit of 32 MiB")})
		return
	}
	call, err := g.route(r, body)
	if err != nil {
		g.refuse(w, r, err)
		return
	}
	target, err := url.Parse(call.url)
	if err != nil {
		g.refuse(w, r, refusal{http.StatusBadRequest, errors.New("the model's URL is not valid: correct the credential's url, or the control plane's ANTHROPIC_BASE_URL")})
		return
	}
	r.Body, r.ContentLength, target.RawQuery = io.NopCloser(bytes.NewReader(body)), int64(len(body)), r.URL.RawQuery
	var usage *usageReader
	if call.model != "" {
		if err := g.meter.admit(r.Context(), call.model); err != nil {
			g.refuse(w, r, refusal{http.StatusBadRequest, err})
			return
		}
		usage = g.meter.begin(call.model, len(body))
		defer g.meter.end(r.Context(), usage) // also when the stream is cut, which panics
	}
	(&httputil.ReverseProxy{
		FlushInterval: -1, ErrorHandler: g.refuse,
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL, p.Out.Host = target, ""
			for _, name := range []string{"Authorization", "X-Api-Key", "Accept-Encoding"} { // the meter must be able to read the answer
				p.Out.Header[name] = call.header[name]
			}
		},
		ModifyResponse: func(res *http.Response) error { return g.screen(res, usage) },
	}).ServeHTTP(w, r)
}

func (g *gateway) route(r *http.Request, body []byte) (call modelCall, err error) {
	if r.Method != http.MethodPost {
		return call, errNotAModelCall
	}
	held, err := g.keeper.get(r.Context())
	if err != nil {
		return call, refusal{http.StatusUnauthorized, err}
	}
	if g.vertex != nil {
		return g.vertex.route(r, held)
	}
	switch r.URL.Path {
	case "/v1/messages":
		if call.model, err = modelOf(body); err != nil {
			return call, refusal{http.StatusBadRequest, err}
		}
	case "/v1/messages/count_tokens":
	default:
		return call, errNotAModelCall
	}
	call.url = strings.TrimSuffix(cmp.Or(held.URL, g.config.ModelBaseURL, "https://api.anthropic.com"), "/") + r.URL.Path
	call.header = http.Header{"X-Api-Key": {held.Token}}
	return call, nil
}

// modelOf reads the key as the API does. A struct would also take "Model", and so be shown a cheaper one.
// The body holds the whole conversation, so it is read in one pass.
func modelOf(body []byte) (model string, err error) {
	const longest = 256
	err = jx.DecodeBytes(body).ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		if string(key) != "model" {
			return d.Skip()
		}
		model, err = d.Str()
		return err
	})
	if err != nil || model == "" || len(model) > longest || strings.ContainsRune(model, 0) {
		return "", errors.New("the request must be JSON that names a model")
	}
	return model, nil
}

// screen lets an answer through as it comes, and an error once it is masked.
func (g *gateway) screen(res *http.Response, usage *usageReader) error {
	const maxError = 1 << 20
	if res.StatusCode == http.StatusOK {
		if usage != nil {
			res.Body = usage.watch(res)
		}
		return nil
	}
	defer res.Body.Close()
	text, err := io.ReadAll(io.LimitReader(res.Body, maxError))
	for _, name := range []string{"Content-Length", "Location"} {
		res.Header.Del(name)
	}
	res.Body, res.ContentLength = io.NopCloser(strings.NewReader(g.keeper.secrets.Hide(string(text)))), -1
	return err
}

// refuse answers in the Messages API's error body.
func (g *gateway) refuse(w http.ResponseWriter, _ *http.Request, err error) {
	why, ok := errors.AsType[refusal](err)
	if !ok {
		why = refusal{http.StatusBadGateway, fmt.Errorf("the model cannot be reached: %w", err)}
	}
	kinds := map[int]string{http.StatusUnauthorized: "authentication_error", http.StatusBadGateway: "api_error"}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(why.status)
	_ = json.NewEncoder(w).Encode(map[string]any{"type": "error", "error": map[string]string{
		"type": cmp.Or(kinds[why.status], "invalid_request_error"), "message": g.keeper.secrets.Hide(why.Error()),
	}})
}
