package handlers

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/sdk/agui"
)

func (e *eventStream) keepAlive() {
	e.out.Ping()
	e.out.Flush()
}

func (e *eventStream) startRun() {
	e.send(agui.Event{
		Type: agui.RunStarted, ThreadID: e.session, RunID: cmp.Or(e.question.ID, newID()), Metadata: agui.Metadata{Seq: e.question.Seq},
	})
}

// fail sends an error as the end of a run, so that a subscriber only ever sees whole ones.
func (e *eventStream) fail(ending agui.Event) {
	if e.question.Seq <= e.after { // it has had its run
		e.question = db.MessageNextFromUserRow{}
	}
	if !e.inRun {
		e.startRun()
	}
	e.send(ending)
}

func (e *eventStream) send(event agui.Event) {
	for piece := range event.Split() {
		data, _ := json.Marshal(piece) // its fields always encode
		e.forward(&piece, data)
	}
}

func (e *eventStream) closeParts() {
	for len(e.closers) > 0 {
		e.send(e.closers[len(e.closers)-1])
	}
}

// awaitSuccessor keeps a run open across its runner's crash, so that the subscriber sees one run.
func (e *eventStream) awaitSuccessor() {
	e.closeParts()
	e.awaited, e.after = true, e.runSeq-1
}

// forward writes an event, and keeps track of the runs that the subscriber has seen.
func (e *eventStream) forward(event *agui.Event, data []byte) {
	if e.done && e.interrupts || e.skip(event) {
		return
	}
	if event.Type == agui.RunStarted && e.inRun { // the successor has taken it up
		e.awaited, e.after = false, max(e.after, event.Metadata.Seq)
		return
	}
	if event.Type == agui.RunStarted || event.Type == agui.RunFinished {
		event.ThreadID, event.RunID = cmp.Or(e.threadID, e.session), cmp.Or(e.runID, event.RunID, e.question.ID)
		data, _ = json.Marshal(event) // its fields always encode
	}
	e.out.Send(0, data)
	switch closer, opens := event.Closer(); {
	case event.Type == agui.RunStarted:
		e.inRun, e.runSeq, e.after = true, event.Metadata.Seq, max(e.after, event.Metadata.Seq)
	case event.Terminal():
		e.inRun, e.awaited, e.closers, e.after, e.done = false, false, nil, max(e.after, e.runSeq), !e.follow
	case opens:
		e.closers = append(e.closers, closer)
	case event.Type == agui.Custom:
		e.noteWait(noticeIn(event))
	default:
		e.closers = slices.DeleteFunc(e.closers, func(c agui.Event) bool { return closes(event, &c) })
	}
}

func closes(event, closer *agui.Event) bool {
	return closer.Type == event.Type && closer.MessageID+closer.ToolCallID == cmp.Or(event.ToolCallID, event.MessageID)
}
