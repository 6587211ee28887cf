package sidecar

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd/redact"
	"github.com/ambient-fleet/ambient/runnerd/uplink"
)

const (
	secret       = "planted-secret-of-the-sidecar"
	asksForHaiku = `{"model": "first", "mod\u0065l": "haiku", "Model": "cheaper", "metadata": {"model": "inner"}}`
	streamStart  = `data: {"message": {"usage": {"input_tokens": 10, "cache_read_input_tokens": 5, "output_tokens": 1}}}` + "\n"
	streamText   = `data: {"delta": {"text": "twelve bytes"}}` + "\n"
	streamEnd    = `data: {"usage": {"output_tokens": 7}}` + "\n"
)

func start(t *testing.T, handler http.HandlerFunc) (url string) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// send follows no redirect.
func send(t *testing.T, method, url, body string) *http.Response {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	req.Header = http.Header{"Authorization": {"Bearer the-agents"}, "X-Api-Key": {"the-agents"}}
	res, err := http.DefaultTransport.RoundTrip(req)
	require.NoError(t, err)
	t.Cleanup(func() { _ = res.Body.Close() })
	return res
}

func textOf(t *testing.T, res *http.Response) string {
	t.Helper()
	text, err := io.ReadAll(res.Body)
	require.NoError(t, err)
	return string(text)
}

// startGateway returns a gateway to the model, and a function that gives its reports once its calls are over.
func startGateway(t *testing.T, model http.HandlerFunc) (url string, reported func() []client.ModelUsage) {
	t.Helper()
	reports := make(chan client.ModelUsage, 10)
	platform := start(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == runnerspec.TokenPath {
			_ = json.NewEncoder(w).Encode(client.RunnerToken{Token: "token", ExpiresAt: time.Now().Add(time.Hour)})
			return
		}
		var usage client.ModelUsage
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&usage))
		if strings.HasSuffix(r.URL.Path, "/review") {
			verdict := client.Verdict{Decision: client.VerdictDecisionAllow}
			if usage.Model == "unpriced" {
				verdict = client.Verdict{Decision: client.VerdictDecisionDeny, Message: "It has no price."}
			}
			_ = json.NewEncoder(w).Encode(verdict)
			return
		}
		usage.Key = ""
		reports <- usage
		w.WriteHeader(http.StatusNoContent)
	})
	link := runnerspec.Link{SessionID: "s", APIURL: platform, TokenURL: platform, BootstrapFile: filepath.Join(t.TempDir(), "bootstrap")}
	require.NoError(t, os.WriteFile(link.BootstrapFile, []byte("bootstrap"), 0o600))
	config := runnerspec.Sidecar{Link: link, Role: runnerspec.RoleModel, ModelKey: secret, ModelBaseURL: start(t, model)}
	api, err := uplink.New(link, config.Role)
	require.NoError(t, err)
	keeper, err := newKeeper(config, api, redact.New())
	require.NoError(t, err)
	meter := &meter{api: api}
	return start(t, newGateway(config, keeper, meter).ServeHTTP), func() (all []client.ModelUsage) {
		for meter.open.Wait(); len(reports) > 0; {
			all = append(all, <-reports)
		}
		return all
	}
}

func TestAStreamPassesAsItComesAndIsCountedHoweverItEnds(t *testing.T) {
	for ending, output := range map[string]int64{"whole": 7, "cut by the model": 4, "left by the agent": 4} {
		t.Run(ending, func(t *testing.T) {
			seen := make(chan struct{})
			url, reported := startGateway(t, func(w http.ResponseWriter, r *http.Request) {
				assert.Equal(t, []string{secret, ""}, []string{r.Header.Get("X-Api-Key"), r.Header.Get("Authorization")})
				_, _ = io.Copy(io.Discard, r.Body)
				w.Header().Set("Content-Type", "text/event-stream")
				fmt.Fprint(w, streamStart, streamText)
				_ = http.NewResponseController(w).Flush()
				switch <-seen; ending {
				case "whole":
					fmt.Fprint(w, streamEnd)
				case "cut by the model":
					panic(http.ErrAbortHandler)
				default:
					<-r.Context().Done()
				}
			})
			res := send(t, http.MethodPost, url+"/v1/messages", asksForHaiku)
			lines := bufio.NewScanner(res.Body)

			for range 2 {
				require.True(t, lines.Scan())
			}
			assert.Equal(t, streamText, lines.Text()+"\n")
			if close(seen); ending == "left by the agent" {
				require.NoError(t, res.Body.Close())
			}

			assert.Equal(t, ending == "whole", lines.Scan())
			assert.Equal(t, []client.ModelUsage{{Model: "haiku", InputTokens: 10, CacheReadTokens: 5, OutputTokens: output}}, reported())
		})
	}
}

func TestAPlainAnswerIsCountedAndACountOfTokensIsFree(t *testing.T) {
	const answer = `{"usage": {"input_tokens": 3, "output_tokens": 2, "cache_creation_input_tokens": 9}}`
	url, reported := startGateway(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) })

	for _, path := range []string{"/v1/messages?beta=true", "/v1/messages/count_tokens"} {
		assert.JSONEq(t, answer, textOf(t, send(t, http.MethodPost, url+path, asksForHaiku)))
	}

	assert.Equal(t, []client.ModelUsage{{Model: "haiku", InputTokens: 3, OutputTokens: 2, CacheWriteTokens: 9}}, reported())
}

func TestOnlyAllowedCallsOfTheMessagesAPIReachTheModel(t *testing.T) {
	url, _ := startGateway(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the model got %s", r.URL) })

	for _, path := range []string{"/v1/files", "/v1/messages/batches", "/v1/messages/", "/v1/messages/../files", "/"} {
		assert.Equal(t, http.StatusNotFound, send(t, http.MethodPost, url+path, asksForHaiku).StatusCode, path)
	}
	assert.Equal(t, http.StatusNotFound, send(t, http.MethodGet, url+"/v1/messages", "").StatusCode)
	for _, body := range []string{"", "[]", `{"Model": "haiku"}`, `{"model": 1}`, `{"model": "haiku"`, `{"model": "haiku", "model": null}`, `{"model": "a\u0000"}`} {
		assert.Equal(t, http.StatusBadRequest, send(t, http.MethodPost, url+"/v1/messages", body).StatusCode, body)
	}
	assert.Contains(t, textOf(t, send(t, http.MethodPost, url+"/v1/messages", `{"model": "unpriced"}`)), "It has no price.")
}

func TestAnErrorOfTheModelIsMaskedAndCostsNothing(t *testing.T) {
	url, reported := startGateway(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "3")
		http.Error(w, "too many for "+r.Header.Get("X-Api-Key"), http.StatusTooManyRequests)
	})

	res := send(t, http.MethodPost, url+"/v1/messages", asksForHaiku)

	assert.Equal(t, http.StatusTooManyRequests, res.StatusCode)
	assert.Equal(t, "3", res.Header.Get("Retry-After"))
	assert.Equal(t, "too many for [redacted]\n", textOf(t, res))
	assert.Empty(t, reported())
}

func FuzzUsageIsTheSameHoweverAnAnswerIsCut(f *testing.F) {
	for size := range uint8(4) {
		f.Add(streamStart+streamText+streamEnd+`data: {"usage": {"input_tokens": -4}}`+"\r\ndata: {", true, size*7)
		f.Add(`{"usage": {"output_tokens": 2}}`, false, size)
		f.Add(`data: {"usage": {"output_tokens": 9223372036854775807}}`+"\n"+streamText, true, size)
	}
	f.Fuzz(func(t *testing.T, answer string, streamed bool, size uint8) {
		read := func(size int) client.ModelUsage {
			reader := &usageReader{ReadCloser: io.NopCloser(strings.NewReader(answer)), streamed: streamed}
			var passed strings.Builder
			_, err := io.CopyBuffer(struct{ io.Writer }{&passed}, reader, make([]byte, size))
			require.NoError(t, err)
			require.Equal(t, answer, passed.String())
			usage, _ := reader.total()
			return usage
		}
		usage := read(len(answer) + 1)
		require.Equal(t, usage, read(int(size)+1))
		require.GreaterOrEqual(t, min(usage.InputTokens, usage.OutputTokens, usage.CacheReadTokens, usage.CacheWriteTokens), int64(0))
	})
}
