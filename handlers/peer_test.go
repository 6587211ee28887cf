package handlers_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/sdk/record"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

func TestAStarterHearsOnceHowItsPeerEnded(t *testing.T) {
	s := newShop(t, func(c *handlers.Config) { c.MaxHops = 1 }) // which a report may pass
	restartAndEnd := func(w worker) {
		must(s.alice.StartSession(s.ctx, w.id))(t)
		s.setPhase(w.id, client.PhaseFailed)
		require.NoError(t, s.alice.DeleteSession(s.ctx, w.id))
	}
	for report, end := range map[string]func(worker){
		`as Completed.*\n> \n> Done\.$`: func(w worker) { w.endTurn(); w.end(wire.ReasonRunFinished); restartAndEnd(w) },
		`(?s)as Failed.*No model`: func(w worker) {
			w.endTurnWith(record.TypeError, "No model.")
			w.end(wire.ReasonRunFinished)
			restartAndEnd(w)
		},
		`as Stopped.*It was time`: func(w worker) { w.end("StopRequested"); restartAndEnd(w) },
		`was deleted`:             func(w worker) { require.NoError(t, s.alice.DeleteSession(s.ctx, w.id)) },
		`deleted before`:          func(w worker) { require.NoError(t, s.alice.DeleteAgent(s.ctx, "shop", s.session(w.id).AgentID)) },
	} {
		for _, hasAgent := range []bool{true, false} {
			for _, asleep := range []bool{true, false} {
				lead, peer := "", freshName()
				s.hire(peer, false)
				if hasAgent {
					lead = freshName()
					s.hire(lead, false)
				}
				starter := s.play(must(s.alice.CreateSession(s.ctx, nil, client.SessionCreate{Name: "s", ProjectID: "shop", AgentID: lead, Prompt: "Lead."}))(t).ID)
				started := starter.delegate(peer, "Fix it.")
				assert.True(t, s.session(started.id).StopOnRunFinished)
				assert.EqualValues(t, 1, s.session(starter.id).AwaitedPeers)
				if starter.endTurn(); asleep {
					starter.end(wire.ReasonIdle)
				}

				end(started)
				require.Len(t, starter.news(), 1, "%s, agent %t, asleep %t", report, hasAgent, asleep)
				assert.Contains(t, starter.news()[0], "## From "+peer+"\n\n> ")
				assert.Regexp(t, report, starter.news()[0])
				assert.Zero(t, s.session(starter.id).AwaitedPeers)
				assert.Equal(t, client.PhasePending, s.session(starter.id).Phase)
			}
		}
	}
}

func TestAPeerOutlivesItsStarter(t *testing.T) {
	s := newShop(t)
	s.hire("one", false)
	s.hire("two", false)
	fixer := s.atWork(s.alice, "fixer")
	one, two := fixer.delegate("one", "Go."), fixer.delegate("two", "Go.")
	assertRefused(t, errOf(fixer.api.DelegateToAgent(s.ctx, "shop", "one", client.Delegation{Prompt: "x"})), http.StatusConflict, "message_peer")
	assertRefused(t, errOf(fixer.api.DelegateToAgent(s.ctx, "shop", "fixer", client.Delegation{Prompt: "x"})), http.StatusConflict, "itself")
	assertRefused(t, errOf(two.api.GetAgentResult(s.ctx, "shop", "one")), http.StatusNotFound, "only those that it started")

	fixer.end("StopRequested")
	one.end(wire.ReasonRunFinished)
	assert.Len(t, s.unread(), 1, "the report waits for the next start")
	assert.Equal(t, one.id, must(s.atWork(s.alice, "fixer").api.GetAgentResult(s.ctx, "shop", "one"))(t).SessionID)
	require.NoError(t, s.alice.DeleteSession(s.ctx, fixer.id))
	two.end(wire.ReasonRunFinished)
	assert.Equal(t, client.PhaseCompleted, s.session(two.id).Phase)
}

func TestARunnersRightsShrinkWithItsCreators(t *testing.T) {
	s := newShop(t)
	s.hire("lead", false)
	bob := s.Client("bob")
	must(bob.CreateProject(s.ctx, client.ProjectCreate{Name: "blog"}))(t)
	must(bob.CreateAgent(s.ctx, "blog", client.AgentCreate{Name: "fixer"}))(t)
	binding := s.give(s.alice, "bob", "project:owner", "project", "shop")
	lead := s.atWork(bob, "lead")
	allowed := func(project string) (names []string) {
		for _, try := range [][3]string{
			{"read", "GET ", ""}, {"annotate", "POST ", "/annotations"}, {"change", "PATCH ", ""}, {"read peer", "GET ", "/agents/fixer"},
			{"annotate peer", "POST ", "/agents/fixer/annotations"}, {"peer's inbox", "GET ", "/agents/fixer/inbox"},
			{"message", "POST ", "/agents/fixer/inbox"}, {"start", "POST ", "/agents/fixer/start"}, {"delegate", "POST ", "/agents/fixer/delegate"},
		} {
			got := s.call(lead.api, try[1]+"/projects/"+project+try[2], `{"changes":{"k":"v"},"body":"b","prompt":"p"}`)
			if got.status != http.StatusForbidden && got.status != http.StatusNotFound {
				names = append(names, try[0])
			}
		}
		return names
	}
	assert.Empty(t, allowed("blog"), "although its creator owns that")
	assert.Equal(t, []string{"read", "annotate", "message", "delegate"}, allowed("shop"))
	s.succeed(s.alice, "PATCH /role_bindings/"+binding, `{"role_id":"project:editor"}`)
	assert.Equal(t, []string{"read", "message", "delegate"}, allowed("shop"))
	s.succeed(s.alice, "PATCH /role_bindings/"+binding, `{"role_id":"project:viewer"}`)
	assert.Equal(t, []string{"read"}, allowed("shop"))
	require.NoError(t, s.alice.DeleteRoleBinding(s.ctx, binding))
	assert.Empty(t, allowed("shop"))
}
