package handlers_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
)

// placed returns the sessions that wait for nothing but a runner.
func (s *shop) placed() (ids []string) {
	for _, session := range must(s.alice.ListSessions(s.ctx, nil))(s.t).Items {
		if session.Phase == client.PhasePending && session.WaitingFor == "" {
			ids = append(ids, session.ID)
		}
	}
	return ids
}

func TestStartsPastTheLimitWaitInOrder(t *testing.T) {
	s := newShop(t)
	s.set(projectPath, `{"max_concurrent_sessions": 1}`)
	first, second, third := s.scratch(), s.start().ID, s.scratch()
	assert.Contains(t, whyOf(s.session(second)), "max_concurrent_sessions")

	s.setPhase(first, client.PhaseCompleted)
	late := s.scratch()
	assert.Equal(t, "queue", must(s.alice.StartSession(s.ctx, first))(t).WaitingFor)
	for _, next := range []string{second, third} {
		s.awaitWaitingFor(next, "")
		require.Equal(t, []string{next}, s.placed())
		require.NoError(t, s.alice.DeleteSession(s.ctx, next))
	}
	s.awaitWaitingFor(late, "")
	s.set(projectPath, `{"max_concurrent_sessions": 0}`)
	s.awaitWaitingFor(first, "")
}

func TestStartsAtOnceOnTwoReplicasKeepToTheLimit(t *testing.T) {
	s := newShop(t)
	s.set(projectPath, `{"max_concurrent_sessions": 3}`)
	callers := []*sdk.Client{s.alice, s.Replica().Client("alice")}
	bodies := slices.Repeat([]string{`{"name": "s", "project_id": "shop"}`}, 9)
	require.Equal(t, slices.Repeat([]int{201}, 9), s.atOnce(callers, "POST /sessions", bodies, ""))

	for range 3 {
		s.await("every place is taken", func() bool { return len(s.placed()) >= 3 })
		placed := s.placed()
		require.Len(t, placed, 3)
		for _, id := range placed {
			s.setPhase(id, client.PhaseCompleted)
		}
	}
}

func TestALeadThatWaitsForItsPeerLeavesItsPlace(t *testing.T) {
	s := newShop(t)
	s.hire("tester", false)
	s.set(projectPath, `{"max_concurrent_sessions": 1}`)
	lead := s.run(s.start().ID)
	peer := must(lead.api.DelegateToAgent(s.ctx, "shop", "tester", client.Delegation{Prompt: "Test it."}))(t)
	assert.Contains(t, peer.Reason, "waits its turn")

	require.NoError(t, lead.api.ReportSessionProgress(s.ctx, lead.id, client.Progress{SettledSeq: 1, Activity: new(client.ProgressActivityIdle)}))
	s.awaitWaitingFor(peer.SessionID, "")
	s.setPhase(peer.SessionID, client.PhaseCompleted)
	assert.Equal(t, "queue", s.session(s.scratch()).WaitingFor, "the lead has its place again")
}

func TestASessionThatWaitsForAPersonLeavesItsPlace(t *testing.T) {
	s, fixer := newAskingShop(t, parkAtOnce)
	s.set(projectPath, `{"max_concurrent_sessions": 1}`)
	other := s.scratch()
	id := fixer.ask(shell("ls")).ID
	s.awaitWaitingFor(other, "")

	s.approve(id)
	s.awaitWaitingFor(fixer.id, "queue")
	s.setPhase(other, client.PhaseCompleted)
	s.awaitWaitingFor(fixer.id, "")
}
