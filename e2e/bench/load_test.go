package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
)

const (
	workers = 16
	span    = 5 * time.Second
	project = "load"
)

var padding = strings.Repeat("x", 256)

// load calls a server as an ordinary user who owns one project. It reads answers without decoding
// them, since it shares the machine with what it measures.
type load struct {
	*harness.Platform
	b     *testing.B
	token string
	http  *http.Client
}

func newLoad(b *testing.B, flags ...string) *load {
	p := harness.New(b)
	p.Start(flags...)
	l := &load{
		Platform: p, b: b, token: strings.TrimSpace(p.Ambient("token", "owner").Succeed()),
		http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: workers, DisableCompression: true}},
	}
	l.create("/projects", `{"name": "`+project+`"}`)
	l.create("/projects/"+project+"/agents", `{"name": "reviewer", "prompt": "Review code."}`)
	return l
}

// open returns the body of an answer that is no refusal.
func (l *load) open(server, method, path, body string, header ...string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(l.b.Context(), method, server+sdk.BasePath+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+l.token)
	if header != nil {
		req.Header.Set(header[0], header[1])
	}
	res, err := l.http.Do(req)
	if err != nil {
		return nil, err
	} else if res.StatusCode >= http.StatusMultipleChoices {
		defer res.Body.Close()
		reason, _ := io.ReadAll(res.Body)
		return nil, fmt.Errorf("%s %s: %s", method, path, reason)
	}
	return res.Body, nil
}

func (l *load) call(method, path, body string) error {
	answer, err := l.open(l.URL, method, path, body)
	if err != nil {
		return err
	}
	defer answer.Close()
	_, err = io.Copy(io.Discard, answer)
	return err
}

func (l *load) create(path, body string) string {
	answer, err := l.open(l.URL, http.MethodPost, path, body)
	require.NoError(l.b, err)
	defer answer.Close()
	var created struct{ ID string }
	require.NoError(l.b, json.NewDecoder(answer).Decode(&created))
	return created.ID
}

// sessions creates some that never start.
func (l *load) sessions(count int) (ids []string) {
	for n := range count {
		ids = append(ids, l.create("/sessions", fmt.Sprintf(`{"name": "s%d", "project_id": %q, "start": false}`, n, project)))
	}
	return ids
}

func (l *load) push(session, payload string) error {
	return l.call(http.MethodPost, "/sessions/"+session+"/messages", `{"payload": "`+payload+`"}`)
}

// rate returns how many times a second the workers together get something done.
func (l *load) rate(do func(worker int) error) float64 {
	var done atomic.Int64
	var group errgroup.Group
	start := time.Now()
	for worker := range workers {
		group.Go(func() (err error) {
			for ; err == nil && time.Since(start) < span; done.Add(1) {
				err = do(worker)
			}
			return err
		})
	}
	require.NoError(l.b, group.Wait())
	return float64(done.Load()) / time.Since(start).Seconds()
}

// rates measures get, list and push once each. Each worker pushes to a session of its own.
func (l *load) rates(sessions []string, into map[string][]float64) {
	into["get"] = append(into["get"], l.rate(func(int) error { return l.call(http.MethodGet, "/projects/"+project+"/agents/reviewer", "") }))
	into["list"] = append(into["list"], l.rate(func(int) error { return l.call(http.MethodGet, "/sessions?size=100&project_id="+project, "") }))
	into["push"] = append(into["push"], l.rate(func(worker int) error { return l.push(sessions[worker], padding) }))
}

var floorStatements = map[string]string{
	"get":  "SELECT * FROM floor WHERE id = 1000",
	"list": "SELECT * FROM floor ORDER BY id DESC LIMIT 100",
	"push": "INSERT INTO floor (body) VALUES (repeat('x', 256))",
}

// floor returns how often a second PostgreSQL alone does the like of a request, for as many workers.
func (l *load) floor(request string) float64 {
	l.SQL(`DROP TABLE IF EXISTS floor; CREATE TABLE floor (id bigserial PRIMARY KEY, body text, at timestamptz DEFAULT now());
		INSERT INTO floor (body) SELECT repeat('x', 256) FROM generate_series(1, 2000); ANALYZE floor`)
	pgbench, err := exec.LookPath("pgbench")
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pgbench"); err != nil {
		require.NotEmpty(l.b, found, "the baselines need pgbench, which comes with PostgreSQL")
		pgbench = found[0]
	}
	output := harness.Start(l.b, l.Environ, floorStatements[request], pgbench,
		"-n", "-M", "prepared", "-c", fmt.Sprint(workers), "-j", "2", "-T", fmt.Sprint(span.Seconds()), "-f", "-", l.DatabaseURL()).Succeed()
	rate, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^tps = (\S+)`).FindStringSubmatch(output)[1], 64)
	require.NoError(l.b, err)
	return rate
}

func BenchmarkRequests(b *testing.B) {
	l := newLoad(b, "--no-control-plane")
	sessions := l.sessions(2000)
	l.SQL("VACUUM ANALYZE") // as autovacuum would within a minute
	ours, floors := map[string][]float64{}, map[string][]float64{}
	for range rounds {
		l.rates(sessions, ours)
		for request := range floorStatements {
			floors[request] = append(floors[request], l.floor(request))
		}
	}
	for _, request := range []string{"get", "list", "push"} {
		report(request+" a second", ours[request], "PostgreSQL alone", floors[request])
	}

	// The server holds too few sessions to have any of a page when its turn comes again.
	const pages = 50
	l.sessions(pages*100 - len(sessions))
	var turn atomic.Int64
	for range rounds {
		ours["unseen"] = append(ours["unseen"], l.rate(func(int) error {
			return l.call(http.MethodGet, fmt.Sprintf("/sessions?size=100&project_id=%s&page=%d", project, 1+turn.Add(1)%pages), "")
		}))
	}
	report("list of unseen sessions a second", ours["unseen"], "PostgreSQL alone", floors["list"])
}

// BenchmarkGrowth has a control plane, whose memory must not follow the sessions that have ended.
func BenchmarkGrowth(b *testing.B) {
	l := newLoad(b, "--no-control-plane")
	sessions := l.sessions(workers)
	measure := func(from, to int) (rates map[string][]float64, mebibytes []float64) {
		l.grow(sessions[0], from, to)
		rates = map[string][]float64{}
		for range rounds {
			l.rates(sessions, rates)
		}
		plane := l.Ambient("control-plane")
		defer plane.Stop(syscall.SIGTERM)
		active := l.create("/sessions", `{"name": "active", "project_id": "`+project+`"}`)
		l.AwaitPhase(active, client.PhaseRunning)
		l.Ctl("stop", active).Succeed()
		l.AwaitPhase(active, client.PhaseStopped)
		return rates, []float64{memory(b, plane.PID(), "VmHWM")}
	}
	small, smallPlane := measure(1, 10_000)
	large, largePlane := measure(10_001, 100_000)
	for _, request := range []string{"get", "list", "push"} {
		report(request+" a second, with 100,000 sessions", large[request], "with 10,000", small[request])
	}
	report("control plane with 100,000, MiB", largePlane, "with 10,000", smallPlane)
}

// grow copies a session, and gives each copy 100 messages.
func (l *load) grow(original string, from, to int) {
	l.SQL(`WITH copies AS (
		INSERT INTO sessions SELECT copy.* FROM sessions s, generate_series($2::int, $3::int) n, jsonb_populate_record(s, jsonb_build_object(
			'id', left(md5(n::text), 27), 'last_seq', 100, 'last_user_seq', 100, 'created_at', s.created_at - n * interval '1 second')) copy
		WHERE s.id = $1 RETURNING id
	) SELECT count(*) FROM copies`, original, from, to)
	l.SQL(fmt.Sprintf(`SET session_replication_role = replica; -- checks no foreign key
		INSERT INTO session_messages (session_id, seq, id, event_type, payload, reply_to)
		SELECT id, seq, id, 'user', 'A message of an ordinary length, more or less, about the work in hand.', 0
		FROM (SELECT left(md5(n::text), 27) AS id FROM generate_series(%d, %d) n ORDER BY 1) copies, generate_series(1, 100) seq`, from, to))
	l.SQL("VACUUM ANALYZE")
	l.SQL("CHECKPOINT")
}
