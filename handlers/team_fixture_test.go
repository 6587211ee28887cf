package handlers_test

import (
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/record"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// worker is a session whose runner the test plays.
type worker struct {
	*shop
	id    string
	token string
	api   *sdk.Client
}

func (s *shop) play(session string) worker {
	s.t.Helper()
	token := s.RunnerToken(session, "unix://"+s.t.TempDir()).Token
	return worker{s, session, token, s.Dial(s.InternalURL, token)}
}

func (s *shop) hire(name string, wakeOnInbox bool) {
	s.t.Helper()
	s.succeed(s.alice, "POST /projects/shop/agents", `{"name":%q,"wake_on_inbox":%t}`, name, wakeOnInbox)
}

// atWork starts an agent, which is then in its first turn.
func (s *shop) atWork(starter *sdk.Client, agent string) worker {
	s.t.Helper()
	return s.play(must(starter.StartAgent(s.ctx, "shop", agent, client.AgentStart{Prompt: "Work."}))(s.t).Session.ID)
}

func (s *shop) activeSession(agent string) string {
	s.t.Helper()
	return must(s.alice.GetAgent(s.ctx, "shop", agent))(s.t).CurrentSessionID
}

func (w worker) tell(agent, body string) client.InboxMessage {
	w.t.Helper()
	return must(w.api.SendInboxMessage(w.ctx, "shop", agent, client.InboxMessageCreate{Body: body}))(w.t)
}

func (w worker) delegate(agent, task string) worker {
	w.t.Helper()
	return w.play(must(w.api.DelegateToAgent(w.ctx, "shop", agent, client.Delegation{Prompt: task}))(w.t).SessionID)
}

// heard returns the session's user messages, and the seq of the last.
func (w worker) heard() (payloads []string, last int64) {
	w.t.Helper()
	for _, message := range w.messages(w.id) {
		if message.EventType == record.TypeUser {
			payloads, last = append(payloads, message.Payload), message.Seq
		}
	}
	return payloads, last
}

// news returns the user messages after the first.
func (w worker) news() []string {
	w.t.Helper()
	payloads, _ := w.heard()
	return payloads[1:]
}

// endTurn answers all that the session has been told.
func (w worker) endTurn() { w.endTurnWith(record.TypeAssistant, "Done.") }

func (w worker) endTurnWith(eventType, words string) {
	w.t.Helper()
	_, seq := w.heard()
	must(w.api.RecordSessionMessage(w.ctx, w.id, nil, client.RecordCreate{EventType: eventType, Payload: words, ReplyTo: seq}))(w.t)
	require.NoError(w.t, w.api.ReportSessionProgress(w.ctx, w.id, client.Progress{SettledSeq: seq}))
}

// end stops the session as the control plane does.
func (w worker) end(reason string) {
	w.t.Helper()
	for _, phase := range []client.Phase{client.PhaseStopping, client.PhaseStopped} {
		status := client.SessionStatusPatch{Phase: &phase, Conditions: wire.Ready(false, reason, "It was time.")}
		must(w.ControlPlane().UpdateSessionStatus(w.ctx, w.id, nil, status))(w.t)
	}
}

func fromAlice(body string) string { return "# Inbox\n\n## From alice\n\n" + body }
