package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// follow opens a stream, and has the group read it up to a seq. It fails if one is lost, repeated or out of order.
func (l *load) follow(group *errgroup.Group, server, session string, last int, arrived func(seq int)) {
	stream, err := l.open(server, http.MethodGet, "/sessions/"+session+"/messages", "", "Accept", "text/event-stream")
	require.NoError(l.b, err)
	group.Go(func() error {
		defer stream.Close()
		seq := 0
		for lines := bufio.NewScanner(stream); seq < last && lines.Scan(); {
			if id, found := bytes.CutPrefix(lines.Bytes(), []byte("id: ")); found {
				if seq++; string(id) != strconv.Itoa(seq) {
					return fmt.Errorf("message %s came in place of %d", id, seq)
				}
				arrived(seq)
			}
		}
		if seq < last {
			return fmt.Errorf("a stream ended after %d of %d messages", seq, last)
		}
		return nil
	})
}

// fanOut returns the 99th percentile of the milliseconds from the start of a push to its arrival on a stream.
func (l *load) fanOut(streams int) float64 {
	const messages = 200
	session := l.sessions(1)[0]
	var (
		group errgroup.Group
		mu    sync.Mutex
		sent  [messages + 1]time.Time
		took  []float64
	)
	for range streams {
		l.follow(&group, l.URL, session, messages, func(seq int) {
			mu.Lock()
			defer mu.Unlock()
			took = append(took, time.Since(sent[seq]).Seconds()*1000)
		})
	}
	for seq, pace := 1, time.Tick(30*time.Millisecond); seq <= messages; seq++ {
		<-pace
		mu.Lock()
		sent[seq] = time.Now()
		mu.Unlock()
		require.NoError(l.b, l.push(session, padding))
	}
	require.NoError(l.b, group.Wait())
	return percentile(took, 99)
}

func BenchmarkFanOut(b *testing.B) {
	l := newLoad(b, "--no-control-plane")
	p99 := map[int][]float64{}
	for range rounds {
		for _, streams := range []int{1, 40, 200} {
			p99[streams] = append(p99[streams], l.fanOut(streams))
		}
	}
	report("fan-out to 40 streams, p99 ms", p99[40], "to one", p99[1])
	report("fan-out to 200 streams, p99 ms", p99[200], "to one", p99[1])
}

// BenchmarkManyStreams has 50 streams on each of 100 sessions, half on each of two replicas, and writes through both.
func BenchmarkManyStreams(b *testing.B) {
	const messages = 40
	l := newLoad(b, "--no-control-plane")
	replica := l.Ambient("serve", "--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0")
	servers, sessions := []string{l.URL, replica.Await(`serving url=(\S+)`)[1]}, l.sessions(100)
	var readers, writers errgroup.Group
	for n := range 5000 {
		l.follow(&readers, servers[n/len(sessions)%2], sessions[n%len(sessions)], messages, func(int) {})
	}
	writers.SetLimit(workers)
	for n, session := range slices.Repeat(sessions, messages) {
		writers.Go(func() error {
			answer, err := l.open(servers[n/len(sessions)%2], http.MethodPost, "/sessions/"+session+"/messages", `{"payload": "`+padding+`"}`)
			if err != nil {
				return err
			}
			return answer.Close()
		})
	}
	require.NoError(b, writers.Wait())
	require.NoError(b, readers.Wait())
	reportMemory(b, "2,500 of 5,000 streams, first replica", l.Server.PID(), "VmHWM", 400)
	reportMemory(b, "2,500 of 5,000 streams, second replica", replica.PID(), "VmHWM", 400)
}

func BenchmarkReplay(b *testing.B) {
	l := newLoad(b, "--no-control-plane")
	replay := func(messages int) (rates, mebibytes []float64) {
		session := l.sessions(1)[0]
		l.SQL(`WITH counted AS (UPDATE sessions SET last_seq = $2::int WHERE id = $1)
			INSERT INTO session_messages (session_id, seq, id, event_type, payload, reply_to)
			SELECT $1, seq, $1, 'user', $3, 0 FROM generate_series(1, $2::int) seq`, session, messages, padding)
		l.SQL("VACUUM ANALYZE")
		for range rounds {
			var group errgroup.Group
			start := time.Now()
			l.follow(&group, l.URL, session, messages, func(int) {})
			require.NoError(b, group.Wait())
			rates = append(rates, float64(messages)/time.Since(start).Seconds())
		}
		return rates, []float64{memory(b, l.Server.PID(), "VmHWM")}
	}
	_, few := replay(50_000)
	rates, many := replay(500_000)
	report("messages replayed a second", rates, "PostgreSQL's inserts", []float64{l.floor("push"), l.floor("push"), l.floor("push")})
	report("server after replaying 500,000, MiB", many, "after 50,000", few)
}
