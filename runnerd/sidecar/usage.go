package sidecar

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"strings"

	"github.com/ambient-fleet/ambient/gen/client"
)

// bytesPerToken estimates the output of a stream that was cut before it gave its count.
const bytesPerToken = 4

// usageReader finds the token counts in an answer of the Messages API while it passes by.
type usageReader struct {
	io.ReadCloser

	usage        client.ModelUsage
	requestBytes int64
	streamed     bool
	pending      []byte // the start of a line of a stream, or all of any other answer
	written      int64  // the bytes of output since the last count
}

func (u *usageReader) watch(res *http.Response) io.ReadCloser {
	u.ReadCloser, u.streamed = res.Body, strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream")
	return u
}

func (u *usageReader) Read(p []byte) (int, error) {
	n, err := u.ReadCloser.Read(p)
	u.pending = append(u.pending, p[:n]...)
	for u.streamed {
		line, rest, whole := bytes.Cut(u.pending, []byte("\n"))
		if !whole {
			break
		}
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			u.note(data)
		}
		u.pending = rest
	}
	return n, err
}

// counts is the API's usage. Each is a total so far.
type counts struct {
	Input         int64 `json:"input_tokens"`
	Output        int64 `json:"output_tokens"`
	CacheRead     int64 `json:"cache_read_input_tokens"`
	CacheWrite    int64 `json:"cache_creation_input_tokens"`
	CacheCreation struct {
		Long int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	ServerTools struct {
		WebSearches int64 `json:"web_search_requests"`
	} `json:"server_tool_use"`
}

func (u *usageReader) note(data []byte) {
	var event struct {
		Usage   counts
		Message struct{ Usage counts }
		Delta   struct {
			Text, Thinking string
			PartialJSON    string `json:"partial_json"`
		}
	}
	_ = json.Unmarshal(data, &event) // what cannot be read has no counts
	u.written += int64(len(event.Delta.Text) + len(event.Delta.Thinking) + len(event.Delta.PartialJSON))
	if event.Usage.Output > 0 {
		u.written = 0
	}
	for _, c := range []counts{event.Usage, event.Message.Usage} {
		t := &u.usage
		t.InputTokens, t.OutputTokens = max(t.InputTokens, c.Input), max(t.OutputTokens, c.Output)
		t.CacheReadTokens, t.CacheWriteTokens = max(t.CacheReadTokens, c.CacheRead), max(t.CacheWriteTokens, c.CacheWrite)
		t.LongCacheWriteTokens, t.WebSearches = max(t.LongCacheWriteTokens, c.CacheCreation.Long), max(t.WebSearches, c.ServerTools.WebSearches)
	}
}

// total returns the usage of a call that is over, and whether the model took the call at all.
func (u *usageReader) total() (usage client.ModelUsage, spent bool) {
	if !u.streamed {
		u.note(u.pending)
	}
	u.usage.OutputTokens += min(u.written/bytesPerToken, math.MaxInt64-u.usage.OutputTokens)
	return u.usage, u.ReadCloser != nil
}
