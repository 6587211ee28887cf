//go:build soak

// Package soak keeps a whole platform at work while its parts are killed, and then checks that nothing was lost.
package soak

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/gitops/gittest"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

var (
	length = flag.Duration("time", 10*time.Minute, "how long faults go on")
	seed   = flag.Uint64("seed", rand.Uint64N(1e6), "chooses the faults and their times")
)

func TestSoak(t *testing.T) {
	t.Logf("seed %d", *seed)
	p := startPlatform(t)
	idle := p.goroutines()
	repo := gittest.New(t)
	commit := func(prompt string) {
		repo.Commit(gittest.Files{"kustomization.yaml": "resources: [lead.yaml]", "lead.yaml": "{kind: Agent, name: lead, prompt: " + prompt + "}"})
	}
	commit("First")
	p.Ctl("create", "application", "fleet", "--repo", repo.Serve(""), "--path", ".", "--auto-sync", "--self-heal").Succeed()
	p.Ctl("create", "scheduled-session", "minutely", "--schedule", "* * * * *", "--prompt", "Question of the minute.").Succeed()

	var talkers []*talker
	var talking, watching sync.WaitGroup
	watch, stopWatching := context.WithCancel(t.Context())
	defer stopWatching()
	end := time.Now().Add(*length)
	for n := range 3 {
		talker := &talker{platform: p, session: p.StartAgent(fmt.Sprint("agent-", n), "Hello.")}
		talkers = append(talkers, talker)
		talking.Go(func() { talker.talk(end) })
		watching.Go(func() { talker.watch(watch) })
	}
	watching.Go(func() { p.watchRunners(watch) })

	struck, random := map[string]int{}, rand.New(rand.NewPCG(*seed, 0))
	for n := 0; time.Now().Before(end); {
		for _, i := range random.Perm(len(faults)) {
			if <-time.After(time.Second + time.Duration(random.Int64N(int64(6*time.Second)))); time.Now().After(end) {
				break
			}
			t.Logf("%s %s", time.Now().Format(time.TimeOnly), faults[i].name)
			faults[i].strike(p, random)
			struck[faults[i].name]++
			n++
			commit(fmt.Sprint("Number ", n))
		}
	}
	talking.Wait()
	commit("Last")

	p.awaitRest(talkers)
	for _, talker := range talkers {
		harness.Eventually(t, "the stream has caught up", func() bool { return int64(len(talker.seen())) >= p.Session(talker.session).LastSeq })
		t.Logf("%s: %d messages sent, %d recorded, %d restarts", talker.session, len(talker.acknowledged), len(talker.seen()), p.Session(talker.session).SDKRestartCount)
		require.NotEmpty(t, talker.acknowledged)
	}
	stopWatching()
	watching.Wait()
	t.Logf("faults: %v", struck)
	assert.Empty(t, p.check(talkers))
	p.checkSchedule()
	p.checkLeaks(idle)

	t.Run("the checker notices what is planted", func(t *testing.T) { p.plantFaults(t, talkers) })
}

// plantFaults shows that each check can fail.
func (p *platform) plantFaults(t *testing.T, talkers []*talker) {
	p.SQL(`DELETE FROM session_messages WHERE id = $1`, talkers[0].acknowledged[0].ID)
	p.SQL(`INSERT INTO session_messages (session_id, seq, id, event_type, payload, reply_to)
		SELECT id, last_seq + n, 'planted' || n, 'assistant', $2, $3 FROM sessions, generate_series(1, 2) n WHERE id = $1`,
		talkers[1].session, answer, talkers[1].acknowledged[0].Seq)
	p.SQL(`UPDATE session_messages SET event_type = 'assistant', payload = 'I will see to it.' WHERE session_id = $1 AND reply_to = $2`,
		talkers[2].session, talkers[2].acknowledged[0].Seq)
	found := strings.Join(p.check(talkers), "\n")
	assert.Regexp(t, talkers[0].session+`: message \d+ was acknowledged and is lost`, found)
	assert.Regexp(t, talkers[1].session+`: message \d+ was answered twice`, found)
	assert.Regexp(t, talkers[2].session+`: message \d+ has no answer`, found)

	p.plane.Stop(syscall.SIGTERM)
	p.Ctl("session", "start", talkers[0].session).Succeed()
	assert.False(t, p.allEnded(), "a stuck session")

	for range 2 {
		stray := exec.CommandContext(t.Context(), "sleep", "1000")
		stray.Args[0], stray.Dir = harness.Program(t, "runnerd"), filepath.Join(p.Data, "sessions", talkers[0].session)
		require.NoError(t, stray.Start())
		t.Cleanup(func() { _ = stray.Wait() })
	}
	harness.Eventually(t, "two runners are noticed", func() bool { return len(p.doubleRunners()) == 1 })
	assert.Len(t, p.sessionProcesses(), 2)
}

// watchRunners fails the test if a session has two. One that is starting a child looks like two for a moment.
func (p *platform) watchRunners(ctx context.Context) {
	var before []string
	for tick := time.Tick(200 * time.Millisecond); ctx.Err() == nil; <-tick {
		now := p.doubleRunners()
		for _, pair := range now {
			assert.NotContains(p.t, before, pair)
		}
		before = now
	}
}

func (p *platform) doubleRunners() (pairs []string) {
	runners := map[string]int{}
	for _, pid := range slices.Sorted(slices.Values(p.Runners())) {
		dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
		session, _, _ := strings.Cut(strings.TrimPrefix(dir, filepath.Join(p.Data, "sessions")+"/"), "/")
		if other := runners[session]; other != 0 && session != "" {
			pairs = append(pairs, fmt.Sprintf("session %s has the runners %d and %d", session, other, pid))
		}
		runners[session] = pid
	}
	return pairs
}

// awaitRest requires that every message is answered, git is applied, and every session can be ended.
func (p *platform) awaitRest(talkers []*talker) {
	ctx := p.t.Context()
	harness.Eventually(p.t, "the last commit is applied", func() bool {
		lead, err := p.API.GetAgent(ctx, harness.Project, "lead")
		return err == nil && lead.Prompt == "Last"
	})
	p.Ctl("scheduled-session", "suspend", "minutely").Succeed()
	for _, talker := range talkers {
		harness.Eventually(p.t, talker.session+" has answered", func() bool {
			return talker.tend(ctx) && talker.settled(ctx, talker.acknowledged[len(talker.acknowledged)-1].Seq)
		})
		p.Ctl("stop", talker.session).Succeed()
	}
	harness.Eventually(p.t, "every session has ended", p.allEnded)
}

func (p *platform) allEnded() bool {
	all, err := p.API.ListSessions(p.t.Context(), &client.ListSessionsParams{Size: new(int32(sdk.MaxPageSize))})
	return err == nil && !slices.ContainsFunc(all.Items, func(s client.Session) bool { return !sdk.Ended(s.Phase) })
}

// assertOnlyCrashesFailed allows for faults that strike one session several times in a row.
func assertOnlyCrashesFailed(t *testing.T, session client.Session) {
	if session.Phase == client.PhaseFailed {
		assert.Contains(t, session.Conditions.Find(wire.ConditionReady).Message, "times in a row", session.ID)
	}
}

func (p *platform) check(talkers []*talker) (found []string) {
	asked := map[string]int{} // the most times that one conversation held each message
	sent := regexp.MustCompile(`(Question|Task) \d+ of \w+\.`)
	for _, request := range p.Model.Requests() {
		held := map[string]int{}
		for _, text := range sent.FindAllString(strings.Join(request.UserTexts(), "\n"), -1) {
			held[text]++
			asked[text] = max(asked[text], held[text])
		}
	}
	for _, talker := range talkers {
		stored, err := p.API.ListSessionMessages(p.t.Context(), talker.session, nil)
		require.NoError(p.t, err)
		found = append(found, talker.discrepancies(stored, asked)...)
	}
	return found
}

// checkSchedule requires one run for each minute, and one session for each run that fired.
func (p *platform) checkSchedule() {
	runs, err := p.API.ListScheduleRuns(p.t.Context(), harness.Project, "minutely", &client.ListScheduleRunsParams{OrderBy: new("due_at"), Size: new(int32(sdk.MaxPageSize))})
	require.NoError(p.t, err)
	require.GreaterOrEqual(p.t, len(runs.Items), int(length.Minutes()))
	var fired []string
	for i, run := range runs.Items {
		assert.Equal(p.t, runs.Items[0].DueAt.Add(time.Duration(i)*time.Minute), run.DueAt)
		if run.Outcome == "fired" {
			fired = append(fired, run.SessionID)
			assertOnlyCrashesFailed(p.t, p.Session(run.SessionID))
		}
	}
	assert.ElementsMatch(p.t, fired, strings.Fields(p.Ctl("scheduled-session", "sessions", "minutely", "-o", "name").Succeed()))
}

func (p *platform) checkLeaks(idleGoroutines int) {
	harness.Eventually(p.t, "no session has a process", func() bool { return len(p.sessionProcesses()) == 0 })
	p.public.cut()
	p.internal.cut()
	const slack = 10 // for the control plane's watches, which may have been on the other replica
	harness.Eventually(p.t, "the server's goroutines have ended", func() bool { return p.goroutines() <= idleGoroutines+slack })
}

func (p *platform) sessionProcesses() map[int]string {
	return harness.ProcessesIn(p.t, filepath.Join(p.Data, "sessions"))
}

// goroutines counts those of the replica that is never killed.
func (p *platform) goroutines() int {
	res, err := http.Get(p.replicaURLs[1] + "/metrics")
	require.NoError(p.t, err)
	defer res.Body.Close()
	metrics, err := io.ReadAll(res.Body)
	require.NoError(p.t, err)
	count, err := strconv.Atoi(string(regexp.MustCompile(`(?m)^go_goroutines (\d+)`).FindSubmatch(metrics)[1]))
	require.NoError(p.t, err)
	return count
}
