package handlers_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

const fiveParts = `# Project: shop

We sell things.

# Agent: fixer

You fix tests.

# Inbox

## From alice

The cart is flaky.

## From alice

So is the search.

# Task

Fix it.

# Peers

- idler (never started)
- lead (Pending): Plans the work.`

func TestStartStoresThePreviewedContextAndDrainsTheInbox(t *testing.T) {
	s := newShop(t)
	must(s.alice.UpdateProject(s.ctx, "shop", nil, client.ProjectPatch{Prompt: new("We sell things.")}))(t)
	must(s.alice.UpdateAgent(s.ctx, "shop", "fixer", nil, client.AgentPatch{Prompt: new("You fix tests.")}))(t)
	must(s.alice.CreateAgent(s.ctx, "shop", client.AgentCreate{Name: "lead", Description: "Plans the work.\nAnd more."}))(t)
	must(s.alice.CreateAgent(s.ctx, "shop", client.AgentCreate{Name: "idler"}))(t)
	must(s.alice.StartAgent(s.ctx, "shop", "lead", client.AgentStart{}))(t)
	s.leave("The cart is flaky.")
	s.leave("So is the search.")

	preview := must(s.alice.PreviewAgentStart(s.ctx, "shop", "fixer", &client.PreviewAgentStartParams{Prompt: new("Fix it.")}))(t)
	assert.Equal(t, client.StartPreview{StartContext: fiveParts, StartingPrompt: fiveParts}, preview)
	assert.Len(t, s.unread(), 2)
	assert.Empty(t, must(s.alice.ListAgentSessions(s.ctx, "shop", "fixer", nil))(t).Items)

	started := must(s.alice.StartAgent(s.ctx, "shop", "fixer", client.AgentStart{Prompt: "Fix it."}))(t)
	assert.Equal(t, fiveParts, started.StartContext)
	assert.Equal(t, fiveParts, started.StartingPrompt)
	assert.Empty(t, s.unread())
	assert.Equal(t, started.Session.ID, must(s.alice.GetAgent(s.ctx, "shop", "fixer"))(t).CurrentSessionID)
	messages := s.messages(started.Session.ID)
	require.Len(t, messages, 1)
	assert.Equal(t, "user", messages[0].EventType)
	assert.Equal(t, fiveParts, messages[0].Payload)
}

func TestStartingAnActiveAgentChangesNothing(t *testing.T) {
	s := newShop(t)
	assert.Equal(t, http.StatusCreated, s.call(s.alice, "POST "+agentPath+"/start", "").status)
	id := s.activeSession("fixer")
	assert.Empty(t, s.messages(id), "an agent with nothing to act on waits for a message")
	s.say(id, "Now.")
	s.leave("Later.")
	assert.Equal(t, http.StatusOK, s.call(s.alice, "POST "+agentPath+"/start", `{"prompt": "Again."}`).status)
	assert.Equal(t, []string{"Later."}, s.unread())
	assert.Len(t, s.messages(s.start().ID), 1)
}

func TestFieldsOfAStartOverrideTheAgents(t *testing.T) {
	s := newShop(t)
	agent := must(s.alice.UpdateAgent(s.ctx, "shop", "fixer", nil, client.AgentPatch{
		LLMModel: new("usual"), RepoURL: new("file:///shop.git"), EnvironmentVariables: wire.StringMap{"A": "1"},
	}))(t)
	session := must(s.alice.StartAgent(s.ctx, "shop", "fixer", client.AgentStart{LLMModel: "special"}))(t).Session
	assert.Equal(t, "special", session.LLMModel)
	assert.Equal(t, agent.RepoURL, session.RepoURL)
	assert.Equal(t, agent.EnvironmentVariables, session.EnvironmentVariables)
	assert.Equal(t, "usual", must(s.alice.GetAgent(s.ctx, "shop", "fixer"))(t).LLMModel)
}

func TestFiftyConcurrentStartsGiveOneSession(t *testing.T) {
	s := newShop(t)
	s.leave("Once only.")
	replicas := []*sdk.Client{s.alice, s.Replica().Client("alice")}
	results := make([]client.StartResult, 50)
	var starts sync.WaitGroup
	for i := range results {
		starts.Go(func() {
			var err error
			results[i], err = replicas[i%2].StartAgent(s.ctx, "shop", "fixer", client.AgentStart{Prompt: "Go."})
			assert.NoError(t, err)
		})
	}
	starts.Wait()

	sessions := must(s.alice.ListSessions(s.ctx, nil))(t).Items
	require.Len(t, sessions, 1)
	created := 0
	for _, result := range results {
		assert.Equal(t, sessions[0].ID, result.Session.ID)
		if result.Created {
			created++
		}
	}
	assert.Equal(t, 1, created)
	assert.Len(t, s.messages(sessions[0].ID), 1)
}

func TestTheInboxComesBackUnlessTheAgentGotIt(t *testing.T) {
	s := newShop(t)
	s.leave("Do not lose me.")
	for _, phase := range []client.Phase{client.PhaseFailed, client.PhaseStopped, client.PhaseCompleted} {
		session := s.start()
		assert.Empty(t, s.unread())
		s.setPhase(session.ID, phase)
		assert.Len(t, s.unread(), 1, phase)
	}
	require.NoError(t, s.alice.DeleteSession(s.ctx, s.start().ID))
	assert.Len(t, s.unread(), 1, "after a deletion")

	require.Equal(t, http.StatusCreated, s.call(s.alice, "POST "+agentPath+"/start", `{"start": false}`).status)
	assert.Len(t, s.unread(), 1, "a session that is never started must not keep it")
	staged := must(s.alice.ListAgentSessions(s.ctx, "shop", "fixer", nil))(t).Items[0]
	assert.Equal(t, client.PhaseStopped, staged.Phase)
	assert.Contains(t, s.messages(staged.ID)[0].Payload, "Do not lose me.")
	must(s.alice.StartSession(s.ctx, staged.ID))(t)
	assert.Empty(t, s.unread(), "starting it takes the messages that its context holds")

	require.NoError(t, s.Runner(staged.ID).ReportSessionProgress(s.ctx, staged.ID, client.Progress{DeliveredSeq: 1}))
	s.setPhase(staged.ID, client.PhaseFailed)
	assert.Empty(t, s.unread())
}

func TestAStartContextTakesOnlyAsMuchOfTheInboxAsFits(t *testing.T) {
	s := newShop(t)
	for _, letter := range []string{"a", "b", "c", "d"} {
		s.leave(strings.Repeat(letter, mebibyte))
	}
	task := strings.Repeat("\x01é<", mebibyte/4)
	session := must(s.alice.StartAgent(s.ctx, "shop", "fixer", client.AgentStart{Prompt: task}))(t).Session

	text := s.messages(session.ID)[0].Payload
	assert.LessOrEqual(t, len(text), 4*mebibyte)
	assert.True(t, strings.HasSuffix(text, strings.Repeat("b", mebibyte)+"\n\n# Task\n\n"+task), "the task is kept byte for byte")
	var waiting []string
	for _, body := range s.unread() {
		waiting = append(waiting, body[:1])
	}
	assert.Equal(t, []string{"c", "d"}, waiting)
}
