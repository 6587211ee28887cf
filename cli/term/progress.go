package term

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// Progress is a line on which a terminal sees that slow work goes on. It is an io.Writer that counts bytes.
type Progress struct {
	bytes   atomic.Int64
	over    chan struct{}
	drawing sync.WaitGroup
}

// Busy shows progress from a second on. Nothing else may print before Done. Total is in bytes, if it is above zero.
func (s Streams) Busy(what string, total int64) *Progress {
	p := &Progress{over: make(chan struct{})}
	if s.Err.Color {
		p.drawing.Go(func() { p.draw(s.Err.Writer, Line(what), total) })
	}
	return p
}

func (p *Progress) Write(data []byte) (int, error) {
	p.bytes.Add(int64(len(data)))
	return len(data), nil
}

// Done erases the line.
func (p *Progress) Done() {
	close(p.over)
	p.drawing.Wait()
}

func (p *Progress) draw(w io.Writer, what string, total int64) {
	const erase, megabyte = "\r\x1b[K", 1e6
	for seconds, tick := 1, time.Tick(time.Second); ; seconds++ {
		select {
		case <-p.over:
			if seconds > 1 {
				fmt.Fprint(w, erase)
			}
			return
		case <-tick:
		}
		fmt.Fprintf(w, "%s%.50s… %d s", erase, what, seconds)
		if done := p.bytes.Load(); total > 0 {
			fmt.Fprintf(w, ", %.1f of %.1f MB", float64(done)/megabyte, float64(total)/megabyte)
		} else if done > 0 {
			fmt.Fprintf(w, ", %.1f MB", float64(done)/megabyte)
		}
	}
}
