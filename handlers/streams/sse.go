package streams

import (
	"bytes"
	"net/http"
	"strconv"
	"sync"
	"time"
)

const (
	// PingEvery is how long a stream may be silent. Proxies close quieter ones.
	PingEvery = 30 * time.Second
	// stallLimit is how long a client may refuse to read before its stream is ended.
	stallLimit = time.Minute
	// chunk is how much collects before it is written, so that a replay takes few system calls.
	chunk = 64 << 10
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// SSE writes server-sent events. Until its first, the response can still be an error. The last must be followed by Flush.
type SSE struct {
	w      http.ResponseWriter
	opened bool
	unsent *bytes.Buffer // nil after a Flush, so that an idle stream holds none
	err    error
}

// NewSSE returns a stream that has written nothing yet.
func NewSSE(w http.ResponseWriter) *SSE { return &SSE{w: w} }

// Opened reports whether the response has begun.
func (s *SSE) Opened() bool { return s.opened }

// Send writes one line of data, with an id unless that is zero.
func (s *SSE) Send(id int64, data []byte) {
	unsent := s.buffer()
	if id != 0 {
		unsent.Write(append(strconv.AppendInt(append(unsent.AvailableBuffer(), "id: "...), id, 10), '\n'))
	}
	unsent.WriteString("data: ")
	if unsent.Len()+len(data) > chunk {
		s.write(data)
	} else {
		unsent.Write(data)
	}
	unsent.WriteString("\n\n")
}

// Ping writes a comment.
func (s *SSE) Ping() { s.buffer().WriteString(": ping\n\n") }

// Flush sends what was written, the headers at least, and reports whether the client is still there.
func (s *SSE) Flush() bool {
	s.write(nil)
	buffers.Put(s.unsent)
	s.unsent = nil
	if control := http.NewResponseController(s.w); s.err == nil {
		s.err = control.Flush()
		_ = control.SetWriteDeadline(time.Time{}) // HTTP/2 would enforce it on an idle stream
	}
	return s.err == nil
}

func (s *SSE) buffer() *bytes.Buffer {
	if !s.opened {
		s.opened = true
		header := s.w.Header()
		header.Set("Content-Type", "text/event-stream")
		header.Set("Cache-Control", "no-cache")
		header.Set("X-Accel-Buffering", "no")
		s.w.WriteHeader(http.StatusOK)
	}
	if s.unsent == nil {
		s.unsent = buffers.Get().(*bytes.Buffer)
	}
	return s.unsent
}

// write passes on what is unsent, and then more.
func (s *SSE) write(more []byte) {
	_ = http.NewResponseController(s.w).SetWriteDeadline(time.Now().Add(stallLimit))
	for _, part := range [...][]byte{s.buffer().Bytes(), more} {
		if s.err == nil {
			_, s.err = s.w.Write(part)
		}
	}
	s.unsent.Reset()
}
