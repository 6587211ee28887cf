//go:build sdks

package sdks

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

const refused = 0

// fates says what becomes of a stream's first connections: the frame in which each is cut.
var fates = []int{2, refused, 4, 7}

// proxy stands before a server, and breaks its streams.
type proxy struct {
	url string

	mu     sync.Mutex
	counts map[string]int
}

func startProxy(t *testing.T, serverURL string) *proxy {
	t.Helper()
	target, err := url.Parse(serverURL)
	require.NoError(t, err)
	p := &proxy{counts: map[string]int{}}
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ModifyResponse: p.spoil,
		ErrorHandler:   func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusServiceUnavailable) },
		ErrorLog:       log.New(io.Discard, "", 0),
	})
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *proxy) spoil(res *http.Response) error {
	route := path.Base(res.Request.URL.Path)
	p.add(res.Request.Method + " " + route)
	if !strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream") {
		return nil
	}
	switch earlier := p.add(res.Request.URL.Path + " " + res.Request.URL.Query().Get("seq")); {
	case earlier >= len(fates):
	case fates[earlier] == refused:
		return errors.New("refused")
	default:
		res.Body = &cutBody{Closer: res.Body, lines: bufio.NewReader(res.Body), frames: fates[earlier], cut: func() { p.add("cut " + route) }}
	}
	return nil
}

// add counts an occurrence, and returns how many came before it.
func (p *proxy) add(what string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counts[what]++
	return p.counts[what] - 1
}

func (p *proxy) count(what string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counts[what]
}

// cutBody fails half way through the last of its frames, and the proxy then drops the connection.
type cutBody struct {
	io.Closer
	lines   *bufio.Reader
	frames  int
	cut     func()
	pending []byte
}

func (b *cutBody) Read(into []byte) (int, error) {
	if len(b.pending) == 0 {
		if b.frames == 0 {
			return 0, io.ErrUnexpectedEOF
		}
		line, err := b.lines.ReadBytes('\n')
		if err != nil {
			return 0, err
		}
		if bytes.HasPrefix(line, []byte("data:")) {
			if b.frames--; b.frames == 0 {
				line = line[:len(line)/2]
				b.cut()
			}
		}
		b.pending = line
	}
	n := copy(into, b.pending)
	b.pending = b.pending[n:]
	return n, nil
}
